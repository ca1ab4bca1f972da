package connection

import (
	"net/url"
	"slices"
	"strings"
	"sync"
)

// secrets are kept out of text written by others: a broker or a token server
// may quote what it was sent.
type secrets struct {
	mu     sync.Mutex
	values []string
}

func newSecrets(values ...string) *secrets {
	s := &secrets{}
	s.add(values...)
	return s
}

func (s *secrets) add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		for _, form := range []string{value, url.QueryEscape(value)} {
			if form != "" && !slices.Contains(s.values, form) {
				s.values = append(s.values, form)
			}
		}
	}
}

func (s *secrets) redact(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, "[redacted]")
	}
	return text
}
