package runlog

import (
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/tuner"
)

// A Standing says how a run's result compares with the versions that its name had before.
type Standing struct {
	Against []Rival `json:"against,omitempty"`
	// Teacher is set if the run has one, and people labelled its test rows.
	Teacher *TeacherScore `json:"teacher,omitempty"`
	// Judge is set if a stored version rated the answers.
	Judge *Judge `json:"judge,omitempty"`
	// Looks counts the name's earlier runs that were scored on the same test rows.
	Looks int `json:"earlier_test_looks,omitempty"`
	// TagStays is why the tag that the run was to move did not move. It finishes the sentence "The tag was not moved: …".
	TagStays string `json:"tag_not_moved,omitempty"`
}

// A TeacherScore is a teacher's on the test rows, or on as many of them as its budget allowed.
type TeacherScore struct {
	Model    string     `json:"model"`
	Rows     int        `json:"rows"`
	Score    float64    `json:"score"`
	Interval [2]float64 `json:"interval"`
	// StudentScore is that of the run's result on the same rows.
	StudentScore float64 `json:"student_score"`
}

// A Rival is an earlier version, scored on those of a run's test rows that neither it nor the run's result has used.
type Rival struct {
	catalog.ID
	// Tag is the tag that the version had, if the run was to move that. Otherwise it was the name's best.
	Tag    string `json:"tag,omitempty"`
	Rows   int    `json:"rows"`
	Metric string `json:"metric,omitempty"`
	// Score is the rival's on those rows, and NewScore that of the run's result.
	Score    float64 `json:"score"`
	NewScore float64 `json:"new_score"`
	// Verdict is on the run's result.
	Verdict tuner.Verdict `json:"verdict"`
	// Problem is why the two could not be compared, if they could not.
	Problem string `json:"problem,omitempty"`
}

// Ahead reports whether the rival scored higher than the run's result, be it by chance or not.
func (r Rival) Ahead() bool { return grade.Merit(r.Metric, r.Score-r.NewScore) > stats.Tiny }

// A Judge is a stored version that rates a run's answers.
type Judge struct {
	catalog.ID
	// Worst and Best are its labels that score 0 and 1. Worst is "" if all but the best score 0.
	Worst string `json:"worst,omitempty"`
	Best  string `json:"best"`
	// Alone reports that no other scorer has a say.
	Alone bool `json:"alone"`
	// Agreement is its own score, if it has one.
	Agreement *Agreement `json:"agreement,omitempty"`
}

// An Agreement is a judge's score on the grades that people gave, or if ByModel is set, a model.
type Agreement struct {
	Metric   string  `json:"metric"`
	Score    float64 `json:"score"`
	Rows     int     `json:"rows"`
	ScoredOn string  `json:"scored_on"`
	ByModel  bool    `json:"labelled_by_model,omitempty"`
}
