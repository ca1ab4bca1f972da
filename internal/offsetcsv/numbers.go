package offsetcsv

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	scientific = regexp.MustCompile(`^[0-9]+([.,][0-9]+)?[eE][-+]?[0-9]+$`)
	// In 1.234 the mark can start the decimals or the last three digits.
	oneMark      = regexp.MustCompile(`^[1-9][0-9]{0,2}[.,][0-9]{3}$`)
	zeroDecimals = regexp.MustCompile(`[.,]0{1,2}$`)
	thousands    = regexp.MustCompile(`^[1-9][0-9]{0,2}((,[0-9]{3})+|(\.[0-9]{3})+|([\pZ'’_][0-9]{3})+)$`)
	notDigits    = regexp.MustCompile(`[^0-9]`)
)

// exactFloats is where floating point starts to skip whole numbers.
const exactFloats = 1 << 53

// wholeNumber reads a partition or an offset. It never goes through floating point.
func wholeNumber(name, text string, bits int, separator byte) (int64, error) {
	refuse := func(problem string) (int64, error) { return 0, fmt.Errorf("%s %s %s", name, quote(text), problem) }
	plain := zeroDecimals.ReplaceAllString(text, "")
	wasFloat := plain != text
	switch {
	case text == "":
		return 0, fmt.Errorf("the %s is blank: fill it in, or remove the row", name)
	case scientific.MatchString(text):
		return refuse("has an exponent, so a spreadsheet may have rounded it: export the file again, and open that column as text")
	// Where commas are decimal marks, spreadsheets do not separate with them.
	case oneMark.MatchString(text) && (separator != ',' || strings.Contains(text, ".")):
		return refuse("could have decimals or thousands: write it as plain digits")
	case thousands.MatchString(plain) && (!wasFloat || !strings.Contains(plain, text[len(plain):][:1])):
		plain = notDigits.ReplaceAllString(plain, "")
	}

	number, err := strconv.ParseInt(plain, 10, bits)
	switch {
	case number < 0:
		return refuse("is negative: write a number from 0 up, or remove the row")
	case err != nil && digits.MatchString(plain):
		return refuse("is larger than Kafka allows: check it against the export")
	case err != nil:
		return refuse("is not a whole number: write it as plain digits, or remove the row")
	case wasFloat && number >= exactFloats:
		return refuse("may have been rounded, as it was saved with decimals: export the file again, and open that column as text")
	}
	return number, nil
}
