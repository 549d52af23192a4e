package sandbox

import "testing"

func TestSizes(t *testing.T) {
	for text, want := range map[string]string{
		"512MB": "512MB", "512m": "512MB", " 1.5 GiB ": "1536MB", "1024kb": "1MB", "100B": "100B",
		"512": "", "": "", "MB": "", "-1MB": "", "0MB": "", "1,5GB": "", "NaN MB": "", "1e30TB": "",
	} {
		size, err := ParseSize(text)
		if (err != nil) != (want == "") || err == nil && FormatSize(size) != want {
			t.Errorf("%q gave %d, %v; want %q", text, size, err, want)
		}
	}
}
