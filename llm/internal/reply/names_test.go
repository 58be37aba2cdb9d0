package reply

import "testing"

func TestAListedModelOfAnotherProviderIsAnotherModel(t *testing.T) {
	for answered, passes := range map[string]bool{"a/llama": true, "llama": true, "unlisted/llama": true, "b/llama": false} {
		var names Names
		names.Learn([]string{"a/llama"}, []string{"a/llama", "b/llama"})
		if _, err := names.Check("a/llama", answered); (err == nil) != passes {
			t.Errorf("%s gave %v", answered, err)
		}
	}
}
