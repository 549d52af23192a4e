package sandbox

import (
	"fmt"
	"strconv"
	"strings"
)

var sizeUnits = []string{"B", "KB", "MB", "GB", "TB"}

// FormatSize writes bytes in the largest unit that divides them, such as 512MB.
// Each unit is 1,024 of the one before.
func FormatSize(bytes int64) string {
	unit := 0
	for bytes != 0 && bytes%1024 == 0 && unit < len(sizeUnits)-1 {
		bytes, unit = bytes/1024, unit+1
	}
	return strconv.FormatInt(bytes, 10) + sizeUnits[unit]
}

// ParseSize reads sizes such as 512MB, 512m and 1.5 GiB.
func ParseSize(text string) (int64, error) {
	upper := strings.ToUpper(strings.TrimSpace(text))
	for i, unit := range sizeUnits {
		for _, spelling := range []string{unit, unit[:1], unit[:1] + "IB"} {
			digits, ok := strings.CutSuffix(upper, spelling)
			number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
			bytes := number * float64(int64(1)<<(10*i))
			if ok && err == nil && bytes >= 1 && bytes < 1<<60 {
				return int64(bytes), nil
			}
		}
	}
	return 0, fmt.Errorf("%q is not a size such as 512MB or 2GB", text)
}
