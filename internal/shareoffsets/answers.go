package shareoffsets

// answers indexes the entries of a reply, so that each thing asked for gets
// exactly one answer or an error. Entries nobody looks up are dropped.
type answers[K comparable, V any] map[K]*V

func indexAnswers[K comparable, V any](entries []V, key func(*V) K) answers[K, V] {
	indexed := make(answers[K, V], len(entries))
	for i := range entries {
		indexed.add(key(&entries[i]), &entries[i])
	}
	return indexed
}

// add records a repeated key as nil: neither of its entries can be believed.
func (a answers[K, V]) add(key K, entry *V) {
	if _, seen := a[key]; seen {
		entry = nil
	}
	a[key] = entry
}

func (a answers[K, V]) lookup(key K) (*V, *Error) {
	entry, ok := a[key]
	switch {
	case !ok:
		return nil, omitted()
	case entry == nil:
		return nil, repeated()
	}
	return entry, nil
}
