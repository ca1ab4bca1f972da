package gather

import "sync"

// Once keeps the first answer to each question, and makes whoever asks meanwhile wait for it. Its zero value is ready for use.
type Once[Q comparable, A any] struct {
	mu      sync.Mutex
	answers map[Q]*pending[A]
}

type pending[A any] struct {
	done   chan struct{}
	answer A
	err    error
}

// Get calls read only for the first caller with that question.
func (o *Once[Q, A]) Get(question Q, read func() (A, error)) (A, error) {
	own, isFirst := o.claim(question)
	if isFirst {
		own.answer, own.err = read()
		close(own.done)
	}
	<-own.done
	return own.answer, own.err
}

func (o *Once[Q, A]) claim(question Q) (own *pending[A], isFirst bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.answers == nil {
		o.answers = map[Q]*pending[A]{}
	}
	isFirst = o.answers[question] == nil
	if isFirst {
		o.answers[question] = &pending[A]{done: make(chan struct{})}
	}
	return o.answers[question], isFirst
}
