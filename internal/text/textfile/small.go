package textfile

import (
	"bytes"
	"io"
)

func openSmall(data []byte) File {
	f, _ := Open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), "") // only a name can be wrong
	return f
}

// Text returns what [File.Reader] gives for a small file. Its line ends are as they were.
func Text(data []byte) string {
	text, _ := io.ReadAll(openSmall(data).Reader()) // a decoder replaces what it cannot read
	return string(text)
}

// Edited is [File.Splice] for a small file. The edits are to its [Text].
func Edited(data []byte, edits []Edit) []byte {
	if len(edits) == 0 {
		return data
	}
	var b bytes.Buffer
	_ = openSmall(data).Splice(&b, edits) // memory cannot fail
	return b.Bytes()
}
