package offsetcsv

import (
	"fmt"
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// cell is one value, without the padding around it.
type cell struct {
	text   string
	quoted bool
}

// isPadding includes the byte order mark and the zero-width space.
func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

// bare also drops the marks that people and spreadsheets put around a value, as
// in 'orders' and ="42". No topic or number has them.
func (c cell) bare() string {
	return strings.TrimFunc(strings.TrimPrefix(c.text, `="`), func(r rune) bool { return isPadding(r) || strings.ContainsRune(`"'‘’“”`, r) })
}

func (c cell) isBlank() bool { return strings.TrimFunc(c.text, isPadding) == "" }

// names takes a quoted cell literally: a group ID can have any character.
func (c cell) names(group string) bool { return c.text == group || (!c.quoted && c.bare() == group) }

var (
	numberStart = regexp.MustCompile(`^[-+]?[0-9]`)
	dateOrTime  = regexp.MustCompile(`^[0-9]{1,4}([-/.][0-9]{1,2}[-/.][0-9]|:[0-9]{2})`)
	notLetters  = regexp.MustCompile(`\PL+`)
	columnNames = regexp.MustCompile(`^(?:(?:share|consumer)?(group)(?:id|name)?|(topic)(?:name)?|` +
		`(partition)(?:id|number|no|index)?|(?:new|start|target|current|committed)?(offset))s?$`)
	// A note after a tab or a line break, tags, a link's target, a list's number, colours, misdecoded marks and spaces, escapes and what is invisible.
	markup = regexp.MustCompile(`[\t\n](?s:.*)|</?\w[^>]*>|\]\(.*\)|^[0-9]+[.)] |\x1b\[[0-9;]*m|^ï»¿|Â\x{a0}?$|[\\\p{Cf}]`)
	dashes = regexp.MustCompile(`\p{Pd}`)
)

func (c cell) looksNumeric() bool {
	return numberStart.MatchString(c.bare()) && !dateOrTime.MatchString(c.bare())
}

// role returns "group", "topic", "partition" or "offset" for a column's name, or "".
func (c cell) role() string {
	if match := columnNames.FindStringSubmatch(notLetters.ReplaceAllString(strings.ToLower(c.text), "")); match != nil && len(c.text) <= 40 {
		return strings.Join(match[1:], "")
	}
	return ""
}

// gist is what is left of a group's ID whatever a ticket, a chat or autocorrect did to it.
func gist(group string) string {
	plain := dashes.ReplaceAllString(norm.NFKC.String(markup.ReplaceAllString(html.UnescapeString(strings.TrimSpace(group)), "")), "-")
	if word := strings.TrimFunc(plain, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }); word != "" {
		return strings.ToLower(word)
	}
	return plain
}

var (
	digits     = regexp.MustCompile(`^[0-9]+$`)
	scientific = regexp.MustCompile(`^[0-9]+([.,][0-9]+)?[eE][-+]?[0-9]+$`)
	// In 1.234 the mark can start the decimals or the last three digits.
	oneMark      = regexp.MustCompile(`^[1-9][0-9]{0,2}[.,][0-9]{3}$`)
	zeroDecimals = regexp.MustCompile(`[.,]0{1,2}$`)
	thousands    = regexp.MustCompile(`^[1-9][0-9]{0,2}((,[0-9]{3})+|(\.[0-9]{3})+|([\pZ'’_][0-9]{3})+)$`)
	notDigits    = regexp.MustCompile(`[^0-9]`)
)

// wholeNumber reads a partition or an offset. It never goes through floating point.
func (c cell) wholeNumber(name string, bits int, separator rune) (int64, error) {
	text := c.bare()
	refuse := func(problem string) (int64, error) { return 0, fmt.Errorf("%s %.80q %s", name, text, problem) }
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
	case wasFloat && number >= 1<<53: // From there, floating point skips whole numbers.
		return refuse("may have been rounded, as it was saved with decimals: export the file again, and open that column as text")
	}
	return number, nil
}
