package offsetcsv

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// cell is one value, without the padding around it.
type cell struct {
	text   string
	quoted bool
	// amongCommas means that a comma is no decimal mark: where it is one, spreadsheets do not separate with it.
	amongCommas bool
}

// isPadding includes the byte order mark and the zero-width space.
func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

// bare drops the marks that people and spreadsheets put around a value, as in 'orders' and ="42".
func (c cell) bare() string {
	return strings.TrimFunc(strings.TrimPrefix(c.text, `="`), func(r rune) bool { return isPadding(r) || strings.ContainsRune(`"'‘’“”`, r) })
}

var (
	digits  = regexp.MustCompile(`^[0-9]+$`)
	numeric = regexp.MustCompile(`^[-+]?[0-9][0-9\pZ.,'’_]*([eE][-+]?[0-9]+)?$`)
	// In 1.234 the mark can start the decimals or the last three digits.
	oneMark      = regexp.MustCompile(`^[1-9][0-9]{0,2}[.,][0-9]{3}$`)
	zeroDecimals = regexp.MustCompile(`[.,]0{1,2}$`)
	thousands    = regexp.MustCompile(`^[1-9][0-9]{0,2}((,[0-9]{3})+|(\.[0-9]{3})+|([\pZ'’_][0-9]{3})+)$`)
	notDigits    = regexp.MustCompile(`[^0-9]`)
)

func (c cell) isNumber() bool {
	_, err := strconv.Atoi(c.text) // This is the usual case, and much quicker.
	return err == nil || numeric.MatchString(c.bare())
}

// wholeNumber reads a partition or an offset. It never goes through floating point.
func (c cell) wholeNumber(name string, bits int) (int64, error) {
	text := c.bare()
	refuse := func(problem string) (int64, error) { return 0, fmt.Errorf("%s %.80q %s", name, text, problem) }
	plain := zeroDecimals.ReplaceAllString(text, "")
	wasFloat := plain != text
	marksClash := wasFloat && strings.ContainsRune(plain, rune(text[len(plain)]))
	mayBeDecimal := !c.amongCommas || strings.Contains(text, ".")
	switch {
	case strings.ContainsAny(text, "eE") && c.isNumber():
		return refuse("has an exponent, so a spreadsheet may have rounded it: export the file again, and open that column as text")
	case oneMark.MatchString(text) && mayBeDecimal:
		return refuse("could have decimals or thousands: write it as plain digits")
	case thousands.MatchString(plain) && !marksClash:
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
	case wasFloat && number >= 1<<53: // From there, floating point skips whole numbers.
		return refuse("may have been rounded, as it was saved with decimals: export the file again, and open that column as text")
	}
	return number, nil
}
