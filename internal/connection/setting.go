package connection

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A Problem is something wrong with one setting.
type Problem struct {
	// Argument is the provider argument at fault. It is empty when the setting
	// is missing or came from the environment.
	Argument string
	// Confidential is true when the argument's value looks as if it holds a
	// secret: a key, a URL's password or query, or a whole file.
	Confidential bool
	// Cause is one line without a full stop, and Fix is whole sentences.
	Cause, Fix string
}

func (p *Problem) Error() string { return p.Cause + ". " + p.Fix }

// An origin is where a setting came from. A greater one beats a lesser one.
type origin int

const (
	unset origin = iota
	fromDefault
	fromEnvironment
	fromFile
	fromArgument
)

// A setting is a value with the name under which the user gave it. The zero
// setting is unset, so cmp.Or picks the first that is set.
type setting struct {
	origin origin
	name   string
	value  string
}

func newSetting(from origin, name, value string) setting {
	if value == "" {
		return setting{}
	}
	return setting{from, name, value}
}

func argument(name, value string) setting { return newSetting(fromArgument, name, value) }

func byDefault(name, value string) setting { return newSetting(fromDefault, name, value) }

func boolArgument(name string, value *bool) setting {
	if value == nil {
		return setting{}
	}
	return argument(name, strconv.FormatBool(*value))
}

func (s setting) isSet() bool { return s.origin != unset }

// String names the setting and never shows its value.
func (s setting) String() string {
	switch s.origin {
	case fromFile:
		return s.name + " in config_file"
	case fromEnvironment:
		return "$" + s.name
	default:
		return s.name
	}
}

// or names the setting, or the argument that would set it.
func (s setting) or(argument string) string {
	if s.isSet() {
		return s.String()
	}
	return argument
}

// problem starts its cause with the setting's name.
func (s setting) problem(cause, fix string) *Problem {
	p := &Problem{Cause: s.String() + " " + cause, Fix: fix}
	switch s.origin {
	case fromArgument:
		p.Argument, p.Confidential = s.name, strings.ContainsAny(s.value, "@?\n") || strings.Contains(s.value, "PRIVATE KEY")
	case fromFile:
		p.Argument = "config_file"
	default:
	}
	return p
}

func (s setting) bool() (bool, error) {
	value, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(s.value)))
	if err != nil {
		return false, s.problem(fmt.Sprintf("is %q", s.value), "Set it to true or false.")
	}
	return value, nil
}

const maxFileSize = 8 << 20

// readFile reads the file that s names. Its errors leave the path out, because
// what was taken for a path may be a key or a password pasted in its place.
func (s setting) readFile() ([]byte, error) {
	content, err := readAtMost(expandHome(strings.TrimSpace(s.value)), maxFileSize+1)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		directory, _ := os.Getwd()
		return nil, s.problem("names a file that can't be read: "+err.Error(),
			fmt.Sprintf("Check the path. A relative one starts from %s.", directory))
	}
	if len(content) > maxFileSize {
		return nil, s.problem("names a file over the limit of 8 MiB", "Check that it is the right file.")
	}
	return content, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// expandHome reads a leading ~ as Terraform's file function does.
func expandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~/")
	home, err := os.UserHomeDir()
	if !ok || err != nil {
		return path
	}
	return filepath.Join(home, rest)
}

// splitList splits at commas and white space.
func splitList(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}
