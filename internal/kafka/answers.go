package kafka

import "terraform.local/kafka/terraform-provider-share/internal/status"

// Answers indexes the entries of a reply, so that each thing asked for gets
// exactly one answer or an error. Entries nobody looks up are dropped.
type Answers[K comparable, V any] map[K]*V

// IndexAnswers indexes entries by key.
func IndexAnswers[K comparable, V any](entries []V, key func(*V) K) Answers[K, V] {
	indexed := make(Answers[K, V], len(entries))
	for i := range entries {
		indexed.Add(key(&entries[i]), &entries[i])
	}
	return indexed
}

// Add records a repeated key as nil: neither of its entries can be believed.
func (a Answers[K, V]) Add(key K, entry *V) {
	if _, seen := a[key]; seen {
		entry = nil
	}
	a[key] = entry
}

// Lookup returns a key's one entry, or says that the reply omits or repeats it.
func (a Answers[K, V]) Lookup(key K) (*V, *status.Error) {
	entry, ok := a[key]
	switch {
	case !ok:
		return nil, omitted()
	case entry == nil:
		return nil, repeated()
	}
	return entry, nil
}
