package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	_ "gocloud.dev/blob/s3blob" // serves s3:// URLs
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"
)

// bucket holds the files of all jobs side by side: a folder would be left behind when its last file goes.
type bucket struct {
	*blob.Bucket
	name string // for messages; it has no query, which might hold a secret
	// mark tells this bucket from others, under whatever path or address a machine knows it.
	mark string
}

const (
	markKey = "hoptrail-bucket"
	// transfers is how many files are moved at once.
	transfers = 4
)

var markPattern = regexp.MustCompile(`^[A-Z2-7]{12}$`)

// outage is a failure that another attempt, or another machine, may not meet.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// errGone means that a job's file has been removed.
var errGone = errors.New("is missing from the bucket")

func openBucket(ctx context.Context, place string) (*bucket, error) {
	b := &bucket{}
	var err error
	if b.Bucket, b.name, err = openPlace(ctx, place); err != nil {
		return nil, err
	}
	if b.mark, err = b.readMark(ctx); err != nil {
		_ = b.Close()
		return nil, fmt.Errorf("%w\nCheck --bucket, that the bucket exists, and your right to read and write it", err)
	}
	return b, nil
}

func openPlace(ctx context.Context, place string) (b *blob.Bucket, name string, err error) {
	// A temporary file must lie in the folder, as it cannot be renamed from another file system.
	folder := fileblob.Options{NoTempDir: true, Metadata: fileblob.MetadataDontWrite}
	if !strings.Contains(place, "://") {
		if b, err = fileblob.OpenBucket(place, &folder); err != nil {
			err = fmt.Errorf("cannot use the bucket %s: %w\nCreate or mount the folder", place, err)
		}
		return b, place, err
	}
	u, err := url.Parse(place)
	if err != nil || u.User != nil || u.Scheme != "file" && (u.Scheme != "s3" || strings.Trim(u.Path, "/") != "" || strings.Contains(u.Query().Get("endpoint"), "@")) {
		return nil, "", errors.New("--bucket is a folder, file:///FOLDER or s3://BUCKET?prefix=PATH/, with no credentials: those go in AWS's usual settings")
	}
	if name = u.Scheme + "://" + u.Host + u.Path; u.Scheme == "file" {
		var mux blob.URLMux
		mux.RegisterBucket(u.Scheme, &fileblob.URLOpener{Options: folder})
		b, err = mux.OpenBucketURL(ctx, u)
	} else {
		b, err = blob.DefaultURLMux().OpenBucketURL(ctx, u)
	}
	if err != nil {
		err = fmt.Errorf("cannot use the bucket %s: %s", name, regexp.MustCompile(`open bucket \S+: `).ReplaceAllString(err.Error(), ""))
	}
	return b, name, err
}

// readMark makes a mark if there is none yet. Of several that are made at once, the first stays.
func (b *bucket) readMark(ctx context.Context) (string, error) {
	mark, err := b.readSmall(ctx, markKey)
	if gcerrors.Code(err) == gcerrors.NotFound {
		err = b.WriteAll(ctx, markKey, []byte(rand.Text()[:12]), &blob.WriterOptions{IfNotExist: true})
		if err == nil || gcerrors.Code(err) == gcerrors.FailedPrecondition {
			mark, err = b.readSmall(ctx, markKey)
		}
	}
	if err == nil && !markPattern.Match(mark) {
		err = fmt.Errorf("its file %s is damaged: remove it, and restart the workers", markKey)
	}
	return string(mark), b.fault(err)
}

func (b *bucket) readSmall(ctx context.Context, key string) ([]byte, error) {
	var text bytes.Buffer
	err := b.Download(ctx, key, &text, quietly)
	return text.Bytes(), err
}

func (b *bucket) fault(err error) error {
	if err == nil {
		return nil
	}
	return outage{fmt.Errorf("cannot use the bucket %s: %w", b.name, err)}
}

func (b *bucket) isFolder() bool { return !strings.HasPrefix(b.name, "s3://") }

// present returns an outage if the bucket as a whole has gone.
func (b *bucket) present(ctx context.Context) error {
	there, err := b.Exists(ctx, markKey)
	if err == nil && !there {
		err = errors.New("it is no longer mounted, or has been emptied")
	}
	return b.fault(err)
}

// put stores all that write produces, or nothing.
func (b *bucket) put(ctx context.Context, key string, write func(io.Writer) error) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	w, err := b.NewWriter(ctx, key, &blob.WriterOptions{ContentType: "application/octet-stream"})
	if err != nil {
		return b.fault(err)
	}
	if err = write(faultWriter{w, b}); err == nil && b.isFolder() {
		err = b.present(ctx) // or the file would land beneath a share that is not mounted
	}
	if err != nil {
		abort()
		_ = w.Close()
		return err
	}
	return b.fault(w.Close())
}

// faultWriter lets put's caller tell the bucket's failures from its own.
type faultWriter struct {
	to io.Writer
	b  *bucket
}

func (w faultWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	return n, w.b.fault(err)
}

// quietly keeps the S3 client from remarking on every file that comes without S3's own checksum.
var quietly = &blob.ReaderOptions{BeforeRead: func(as func(any) bool) error {
	var options *[]func(*s3.Options)
	if as(&options) {
		*options = append(*options, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	}
	return nil
}}

func (b *bucket) open(ctx context.Context, key string) (*blob.Reader, error) {
	r, err := b.NewReader(ctx, key, quietly)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, cmp.Or(b.present(ctx), fmt.Errorf("%s %w %s", key, errGone, b.name))
	}
	return r, b.fault(err)
}

func (b *bucket) get(ctx context.Context, key string) ([]byte, error) {
	r, err := b.open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, r.Size())
	_, err = io.ReadFull(r, data)
	return data, b.fault(err)
}

// getAll passes the files to use in order, while it fetches the next few.
func (b *bucket) getAll(ctx context.Context, keys []string, use func(key string, data []byte) error) error {
	type fetched struct {
		data []byte
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var coming []chan fetched
	for i, key := range keys {
		for _, next := range keys[i+len(coming) : min(i+transfers, len(keys))] {
			c := make(chan fetched, 1)
			go func() {
				data, err := b.get(ctx, next)
				c <- fetched{data, err}
			}()
			coming = append(coming, c)
		}
		f := <-coming[0]
		if coming = coming[1:]; f.err == nil {
			f.err = use(key, f.data)
		}
		if f.err != nil {
			return f.err
		}
	}
	return nil
}

func (b *bucket) list(ctx context.Context, prefix string) (all []*blob.ListObject, err error) {
	pageSize := 1000
	if b.isFolder() { // which is read whole for each page
		pageSize = 1 << 20
	}
	for token := blob.FirstPageToken; len(token) > 0; {
		var page []*blob.ListObject
		if page, token, err = b.ListPage(ctx, token, pageSize, &blob.ListOptions{Prefix: prefix}); err != nil {
			return nil, b.fault(err)
		}
		all = append(all, page...)
	}
	return all, nil
}

// sweep removes the files with the prefix, except those that keep, if it is set, wants.
func (b *bucket) sweep(ctx context.Context, prefix string, keep func(key string) bool) error {
	files, err := b.list(ctx, prefix)
	var group errgroup.Group
	group.SetLimit(4 * transfers)
	for _, file := range files {
		if keep == nil || !keep(file.Key) {
			group.Go(func() error { return b.remove(ctx, file.Key) })
		}
	}
	return errors.Join(err, group.Wait())
}

func (b *bucket) remove(ctx context.Context, key string) error {
	if err := b.Delete(ctx, key); gcerrors.Code(err) != gcerrors.NotFound {
		return b.fault(err)
	}
	return nil
}
