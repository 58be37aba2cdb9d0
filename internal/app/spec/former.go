package spec

// FormerServer and FormerScoring are how a run log of format 1 holds a run's models.
type (
	FormerServer struct {
		Models
		Host        string `json:"host"`
		API         string `json:"api"`
		EmbedServer Model  `json:"embed_server"`
	}
	FormerScoring struct {
		Scoring
		JudgeModel  string `json:"judge_model"`
		JudgeServer Model  `json:"judge_server"`
	}
)

// With returns the models of such a run, whose task's model has that name.
func (s FormerServer) With(task string, scoring FormerScoring) Models {
	m := s.Models
	m.Task, m.Embedder, m.Judge = Model{task, s.Host, s.API}, s.EmbedServer, scoring.JudgeServer
	m.Judge.Name = scoring.JudgeModel
	return m
}
