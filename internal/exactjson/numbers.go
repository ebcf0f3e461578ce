package exactjson

import (
	"errors"
	"strconv"
	"strings"
)

// Arithmetic on a longer number is slow, and the longest float64 is far shorter.
const maxNumberLength = 400

func checkRange(number string) error {
	if len(number) < 16 && isInteger(number) {
		return nil
	}
	_, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	if len(number) <= maxNumberLength && len(strings.TrimLeft(exponent, "+-0")) <= 3 {
		if value, err := strconv.ParseFloat(number, 64); err == nil && (value != 0 || digits(number) == "") {
			return nil
		}
	}
	return errors.New("the number is outside the range of a float64")
}

// checkPrecision accepts a number that is some float64 written out, to however many digits.
func checkPrecision(number string) error {
	if err := checkRange(number); err != nil || isInteger(number) {
		return err
	}
	value, _ := strconv.ParseFloat(number, 64)
	written := digits(number)
	for _, precision := range []int{-1, len(written) - 1} {
		if digits(strconv.FormatFloat(value, 'e', precision, 64)) == written {
			return nil
		}
	}
	return errors.New("a float64 cannot hold the number: round it, or write it as an integer")
}

func isInteger(number string) bool { return !strings.ContainsAny(number, ".eE") }

// digits are a number's significant ones.
func digits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}
