package runlog

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
)

// IsOwn reports whether a run was begun by a user who had this secret, and nobody else has changed its settings since.
func (l *Log) IsOwn(ctx context.Context, id string, secret func() []byte) bool {
	var settings json.RawMessage
	var stored []byte
	if l.readPart(ctx, id, partSettings, &settings) != nil || l.readPart(ctx, id, partSeal, &stored) != nil || len(stored) == 0 {
		return false
	}
	return hmac.Equal(stored, seal(secret, id, settings))
}

// putSettings stores a run's settings with their seal.
func putSettings(id string, settings any, secret func() []byte) []statement {
	data, _ := json.Marshal(settings) // if it fails, so does the first statement
	return []statement{putPart(id, partSettings, settings), putPart(id, partSeal, seal(secret, id, data))}
}

// seal returns what only the holder of a secret can make of a run's settings, or nil if there is no secret.
func seal(secret func() []byte, id string, settings []byte) []byte {
	if secret == nil {
		return nil
	}
	key := secret()
	if len(key) == 0 {
		return nil
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "\n"))
	mac.Write(settings)
	return mac.Sum(nil)
}
