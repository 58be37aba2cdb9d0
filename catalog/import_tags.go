package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/prompttune/prompttune/internal/naming/refs"
)

// A tagKey names one tag in the catalog.
type tagKey struct {
	line
	tag string
}

// A tagClaim is what a snapshot says of a tag, in the catalog's numbers.
type tagClaim struct {
	// on is the version that has the tag, or 0.
	on    int
	moves []TagMove
}

func (im *importer) mergeTags(ctx context.Context, arrivals []arrival, moves []TagMove) error {
	claims := map[tagKey]tagClaim{}
	lines := map[ID]line{}
	for _, a := range arrivals {
		lines[ID{Name: a.Name, Model: a.Model}.folded()] = a.place.line
		for _, tag := range a.Tags {
			claims[tagKey{a.place.line, tag}] = tagClaim{on: a.place.number}
		}
	}
	for _, move := range moves {
		l, ok := lines[ID{Name: move.Name, Model: move.Model}.folded()]
		if !ok {
			continue
		}
		if to, ok := im.places[ID{move.Name, move.Model, move.To}.folded()]; ok {
			move.To = to.number
		} else if move.To != 0 {
			// Its version was deleted from the snapshot. Here the number must not lead a rollback to another.
			var deleted bool
			err := im.tx.QueryRowContext(ctx, `SELECT ?2 BETWEEN 1 AND last_number AND `+versionID+` IS NULL FROM prompts WHERE id = ?1`, l.id, move.To).Scan(&deleted)
			if err != nil {
				return err
			}
			if !deleted {
				continue
			}
		}
		claim := claims[tagKey{l, move.Tag}]
		claim.moves = append(claim.moves, move)
		claims[tagKey{l, move.Tag}] = claim
	}
	for _, key := range slices.SortedFunc(maps.Keys(claims), func(a, b tagKey) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.model, b.model), cmp.Compare(a.tag, b.tag))
	}) {
		if err := im.mergeTag(ctx, key, claims[key]); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) mergeTag(ctx context.Context, key tagKey, claim tagClaim) error {
	if err := refs.CheckTag(key.tag); err != nil {
		return err
	}
	before, err := key.tagged(ctx, im.tx, key.tag)
	if err != nil {
		return err
	}
	var theirs TagMove // the snapshot's latest
	for _, move := range claim.moves {
		if !move.MovedAt.Before(theirs.MovedAt) {
			theirs = move
		}
		if err := key.logMove(ctx, im.tx, move); err != nil {
			return err
		}
	}
	log, err := key.tagLog(ctx, im.tx, key.tag)
	if err != nil {
		return err
	}
	move := TagMove{Name: key.name, Model: key.model, Tag: key.tag, From: before, To: claim.on, MovedAt: theirs.MovedAt}
	switch {
	case theirs.To != claim.on || !slices.ContainsFunc(log, func(m TagMove) bool { return m.To == claim.on }):
		// No log has a move to that version, so the tag was moved by an edit of the file, and the move is made now.
		move, err = key.moveTag(ctx, im.tx, move)
	case before != claim.on && log[len(log)-1].To != claim.on:
		im.report.TagsKept = append(im.report.TagsKept, move)
		return nil
	default:
		err = key.setTag(ctx, im.tx, key.tag, claim.on)
	}
	if move.From != move.To {
		im.report.TagsMoved = append(im.report.TagsMoved, move)
	}
	return err
}
