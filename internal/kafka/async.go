package kafka

// Async starts a read, and returns a function that waits for its result.
func Async[T any](read func() (T, error)) func() (T, error) {
	var result T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = read()
	}()
	return func() (T, error) {
		<-done
		return result, err
	}
}
