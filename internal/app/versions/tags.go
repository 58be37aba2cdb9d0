package versions

import (
	"context"
	"errors"

	"github.com/prompttune/prompttune/catalog"
)

// TagTargets are the versions that a tag's callers get. One whose Number is 0 is none.
type TagTargets struct {
	Tag string
	// Default is for callers that name no model.
	Default catalog.ID
	// ByModel has an entry for each of the name's models.
	ByModel []catalog.ID
}

// FindTagTargets resolves a name's tag as each kind of caller would.
func FindTagTargets(ctx context.Context, cat *catalog.Catalog, name, tag string) (TagTargets, error) {
	models, err := cat.Models(ctx, name)
	if err != nil {
		return TagTargets{}, err
	}
	var ids []catalog.ID
	for _, model := range append([]string{""}, models...) {
		id, _, err := cat.Resolve(ctx, name+"@"+tag, model)
		if errors.Is(err, catalog.ErrNotFound) {
			id = catalog.ID{Name: name, Model: model}
		} else if err != nil {
			return TagTargets{}, err
		}
		ids = append(ids, id)
	}
	return TagTargets{tag, ids[0], ids[1:]}, nil
}
