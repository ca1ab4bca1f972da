// Package gather lets callers that work side by side share their requests, in waves.
//
// Each caller asks its own question and waits. A wave closes when it is full, or when no
// question has come for a moment, and only then is it answered. So every answer is
// read after its question was asked, as if the caller had asked alone.
package gather

import (
	"context"
	"sync"
	"time"
)

// lull is longer than the gaps between callers that one reply has set going.
const lull = 20 * time.Millisecond

// Answer has an answer for each question, in their order. Its error is that of all of them.
type Answer[Q, A any] func(ctx context.Context, questions []Q) ([]A, error)

// Waves answers questions together. It is safe for concurrent use.
type Waves[Q, A any] struct {
	size   int
	answer Answer[Q, A]

	mu sync.Mutex
	// open takes new questions. It is nil between waves.
	open *wave[Q, A]
}

type wave[Q, A any] struct {
	contexts  []context.Context
	questions []Q
	// joined tells the wave's first caller of each later one.
	joined   chan struct{}
	answered chan struct{}
	answers  []A
	err      error
}

// New returns waves of at most some size. With a size of 1, nobody waits for anybody.
func New[Q, A any](size int, answer Answer[Q, A]) *Waves[Q, A] {
	return &Waves[Q, A]{size: max(size, 1), answer: answer}
}

// Ask returns the answer to one question. A wave is cut short as soon as the context of any of its callers ends.
func (w *Waves[Q, A]) Ask(ctx context.Context, question Q) (A, error) {
	var none A
	if err := ctx.Err(); err != nil {
		return none, err
	}
	own, place := w.join(ctx, question)
	if place == 0 {
		w.awaitOthers(own)
		w.answerAll(own)
	}
	<-own.answered
	if own.err != nil {
		return none, own.err
	}
	return own.answers[place], nil
}

func (w *Waves[Q, A]) join(ctx context.Context, question Q) (joined *wave[Q, A], place int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open == nil {
		w.open = &wave[Q, A]{joined: make(chan struct{}, w.size), answered: make(chan struct{})}
	}
	joined, place = w.open, len(w.open.questions)
	joined.contexts = append(joined.contexts, ctx)
	joined.questions = append(joined.questions, question)
	joined.joined <- struct{}{}
	if len(joined.questions) == w.size {
		w.open = nil
	}
	return joined, place
}

// awaitOthers returns once the wave takes no more questions.
func (w *Waves[Q, A]) awaitOthers(own *wave[Q, A]) {
	for range w.size {
		select {
		case <-own.joined:
		case <-time.After(lull):
			w.close(own)
			return
		}
	}
}

func (w *Waves[Q, A]) close(own *wave[Q, A]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open == own {
		w.open = nil
	}
}

func (w *Waves[Q, A]) answerAll(own *wave[Q, A]) {
	defer close(own.answered)
	ctx, cancel := context.WithCancel(soonestToExpire(own.contexts))
	defer cancel()
	for _, each := range own.contexts {
		defer context.AfterFunc(each, func() { cancelUnlessExpired(each, cancel) })()
	}
	own.answers, own.err = w.answer(ctx, own.questions)
}

// cancelUnlessExpired leaves a deadline to the wave's own, which is no later, so that the error says what happened.
func cancelUnlessExpired(ended context.Context, cancel context.CancelFunc) {
	if ended.Err() == context.Canceled {
		cancel()
	}
}

func soonestToExpire(contexts []context.Context) context.Context {
	soonest := contexts[0]
	for _, ctx := range contexts {
		deadline, hasOne := ctx.Deadline()
		toBeat, hasOneToBeat := soonest.Deadline()
		if hasOne && (!hasOneToBeat || deadline.Before(toBeat)) {
			soonest = ctx
		}
	}
	return soonest
}

// Work is [Waves] for questions that are answered by being done.
type Work[Q any] struct{ waves *Waves[Q, struct{}] }

// NewWork is as [New].
func NewWork[Q any](size int, do func(ctx context.Context, all []Q) error) *Work[Q] {
	return &Work[Q]{New(size, func(ctx context.Context, all []Q) ([]struct{}, error) {
		return make([]struct{}, len(all)), do(ctx, all)
	})}
}

// Do is as [Waves.Ask].
func (w *Work[Q]) Do(ctx context.Context, one Q) error {
	_, err := w.waves.Ask(ctx, one)
	return err
}
