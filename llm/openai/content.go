package openai

import "encoding/json"

// content is what a reply's message says. A server writes it as a text, or as a list of parts.
type content struct{ text, thinking, refusal string }

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		c.text += text
		return nil
	}
	var parts []json.RawMessage
	if json.Unmarshal(data, &parts) == nil {
		for _, part := range parts {
			if err := c.UnmarshalJSON(part); err != nil {
				return err
			}
		}
		return nil
	}
	var part struct {
		Type, Refusal           string
		Text, Thinking, Summary content
		Value                   string // of a text that is itself an object
		Thought                 bool
	}
	if err := json.Unmarshal(data, &part); err != nil {
		return err
	}
	if isText := part.Type == "" || part.Type == "text" || part.Type == "output_text"; isText && !part.Thought {
		c.text += part.Text.text + part.Value
	} else {
		c.thinking += part.Text.all()
	}
	c.thinking += part.Thinking.all() + part.Summary.all()
	c.refusal += part.Refusal
	return nil
}

func (c content) all() string { return c.thinking + c.text }
