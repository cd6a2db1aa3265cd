package cli

import "context"

// Batch reads a batch file, and passes its lines to handle in order, some at a time.
type Batch[Line any] func(ctx context.Context, handle func([]Line) error) error

const linesAtOnce = 512

func faultText(fault error) string {
	if fault == nil {
		return ""
	}
	return fault.Error()
}

// inBatches passes what read emits to handle, in order, as many at once as have arrived, up to most. A file thus
// keeps every core busy, and a pipe gets each answer without delay.
func inBatches[T any](ctx context.Context, most int, read func(emit func(T) error) error, handle func([]T) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	items := make(chan T, most)
	var readErr error
	go func() {
		defer close(items)
		readErr = read(func(item T) error {
			select {
			case items <- item:
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	}()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case item, ok := <-items:
			if !ok {
				return readErr
			}
			arrived := []T{item}
			for range len(items) {
				arrived = append(arrived, <-items)
			}
			if err := handle(arrived); err != nil {
				return err
			}
		}
	}
}
