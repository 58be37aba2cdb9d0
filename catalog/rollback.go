package catalog

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/prompttune/prompttune/internal/naming/refs"
)

// Rollback undoes a tag's last move: on one model, or on any if model is "". A
// second rollback undoes the move before that, so it never returns to a version
// that was rolled back from. Undoing the move that brought a tag to a model removes
// it there, and callers that name no model return to the model before. Rollback
// fails with [ErrNotFound] if there is no version to go back to.
func (c *Catalog) Rollback(ctx context.Context, name, model, tag string) (move TagMove, err error) {
	err = c.db.Write(ctx, func(tx *sql.Tx) error {
		l, planned, _, err := planRollback(ctx, tx, name, model, tag)
		if err == nil {
			move, err = l.recordMove(ctx, tx, planned)
		}
		return err
	})
	return move, err
}

// RollbackTarget returns the version that callers who name no model would get after
// [Catalog.Rollback] with no model. It changes nothing, and fails as that would.
func (c *Catalog) RollbackTarget(ctx context.Context, name, tag string) (id ID, err error) {
	err = c.db.Read(ctx, func(tx *sql.Tx) error {
		_, move, standing, err := planRollback(ctx, tx, name, "", tag)
		if err != nil {
			return err
		}
		after := standing.undo(move)
		if models := after.holders(); len(models) > 0 {
			id = ID{name, models[0], after.places(models[0])[0]}
		}
		return nil
	})
	return id, err
}

// planRollback returns the move that a rollback would make, and the tag's moves that stand before it.
func planRollback(ctx context.Context, tx *sql.Tx, name, model, tag string) (l line, move TagMove, standing moveStack, err error) {
	if err = refs.CheckTag(tag); err == nil {
		standing, err = standingMoves(ctx, tx, name, tag)
	}
	if err != nil {
		return l, move, nil, err
	}
	if model == "" && len(standing) > 0 {
		model = standing[len(standing)-1].Model
	}
	if l, err = findLine(ctx, tx, name, model); errors.Is(err, ErrAmbiguous) {
		err = unknownTag(ctx, tx, name, tag)
	} else if err == nil {
		move, err = l.rollback(ctx, tx, tag, standing)
	}
	return l, move, standing, err
}

func (l line) rollback(ctx context.Context, tx *sql.Tx, tag string, standing moveStack) (TagMove, error) {
	places := standing.places(l.model)
	if len(places) == 0 {
		return TagMove{}, l.unknownTag(ctx, tx, tag)
	}
	move := TagMove{Name: l.name, Model: l.model, Tag: tag, From: places[0], Rollback: true, MovedAt: now()}
	earlier := places[1:]
	// Unless the move may have taken callers from another model, only another version is a way back.
	if holders := standing.holders(); len(holders) < 2 || holders[0] != l.model {
		if earlier = slices.DeleteFunc(earlier, func(place int) bool { return place == 0 || place == move.From }); len(earlier) == 0 {
			return TagMove{}, errorf(ErrNotFound, "%s@%s has no earlier version to go back to", l.name, tag)
		}
	}
	if len(earlier) > 0 && earlier[0] != 0 {
		move.To = earlier[0]
		if _, _, err := locate(ctx, tx, refs.Ref{Name: l.name, Number: move.To}, l.model); err != nil {
			return TagMove{}, errorf(ErrNotFound, "cannot roll %s@%s back: %w", l.name, tag, err)
		}
	}
	return move, nil
}

// A moveStack holds the moves of one tag that no rollback has undone, on all of a name's models, oldest first.
type moveStack []TagMove

func standingMoves(ctx context.Context, tx *sql.Tx, name, tag string) (moveStack, error) {
	log, err := nameTagLog(ctx, tx, name, tag)
	var stack moveStack
	for _, move := range log {
		if move.Rollback {
			stack = stack.undo(move)
		} else {
			stack = append(stack, move)
		}
	}
	return stack, err
}

// undo drops the last move on a rollback's model, and all others since the tag was where the rollback took it.
func (s moveStack) undo(rollback TagMove) moveStack {
	dropped := false
	for i, move := range slices.Backward(s) {
		if move.Model != rollback.Model {
			continue
		}
		if dropped && move.To == rollback.To {
			return s
		}
		s, dropped = slices.Delete(s, i, i+1), true
	}
	if rollback.To != 0 { // an import can bring a rollback without the move that it returned to
		s = append(s, rollback)
	}
	return s
}

// places returns the versions that the tag has been on for a model, the current one first. A 0 is a removal.
func (s moveStack) places(model string) (numbers []int) {
	for _, move := range slices.Backward(s) {
		if move.Model == model {
			numbers = append(numbers, move.To)
		}
	}
	return numbers
}

// holders returns the models that have the tag, the last moved first.
func (s moveStack) holders() (models []string) {
	passed := map[string]bool{}
	for _, move := range slices.Backward(s) {
		if !passed[move.Model] && move.To != 0 {
			models = append(models, move.Model)
		}
		passed[move.Model] = true
	}
	return models
}
