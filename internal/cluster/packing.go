package cluster

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/hoptrail/hoptrail/internal/store"
)

// putPacked compresses, which also gives the file a checksum. Models have their own.
func (b *bucket) putPacked(ctx context.Context, key string, write func(io.Writer) error) error {
	return b.put(ctx, key, func(w io.Writer) error {
		packer, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
		if err == nil {
			err = write(packer)
		}
		if err != nil {
			return err
		}
		return packer.Close()
	})
}

var unpacker, _ = zstd.NewReader(nil) // it fails on bad options only

func unpack(key string, packed []byte) ([]byte, error) {
	data, err := unpacker.DecodeAll(packed, nil)
	if err != nil || len(packed) == 0 {
		return nil, damaged(key)
	}
	return data, nil
}

func damaged(key string) error {
	return fmt.Errorf("%s in the bucket is %w: run the command again", key, store.ErrDamaged)
}

// putValue stores a gob, which unlike JSON keeps every byte of an id.
func (b *bucket) putValue(ctx context.Context, key string, value any) error {
	return b.putPacked(ctx, key, func(w io.Writer) error { return gob.NewEncoder(w).Encode(value) })
}

func (b *bucket) getValue(ctx context.Context, key string, value any) error {
	packed, err := b.get(ctx, key)
	if err != nil {
		return err
	}
	return decodeValue(key, packed, value)
}

func decodeValue(key string, packed []byte, value any) error {
	data, err := unpack(key, packed)
	if err == nil && gob.NewDecoder(bytes.NewReader(data)).Decode(value) != nil {
		return damaged(key)
	}
	return err
}

func (b *bucket) getModel(ctx context.Context, key, kind string) (store.Model, error) {
	data, err := b.get(ctx, key)
	if err != nil {
		return store.Model{}, err
	}
	return store.DecodeModel(key, data, kind)
}
