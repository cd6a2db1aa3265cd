package face

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg" // the formats that photos come in
	_ "image/png"
	"io"

	_ "golang.org/x/image/webp"
)

// Limits on a photo. A phone's largest usual photo has about 50 million pixels and 25 MB.
const (
	MaxPixels = 110_000_000
	MaxBytes  = 128 << 20
)

// Errors that Decode wraps.
var (
	ErrBadPhoto = errors.New("not a readable photo")
	ErrTooLarge = errors.New("the photo is too large")
)

// Photo is a decoded image, upright as its EXIF data says.
type Photo struct {
	Width, Height int
	planes        [3]*plane
	toRGB         colours
	toStored      affine
}

// colours turns three channels into three others: each row holds their weights and then an offset.
type colours [3][4]float32

var (
	fromRGB   = colours{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}
	fromJPEG  = colours{{1, 0, 1.402, -179.456}, {1, -0.344136, -0.714136, 135.459}, {1, 1.772, 0, -226.816}}
	fromVideo = colours{{1.164383, 0, 1.596027, -222.921}, {1.164383, -0.391762, -0.812968, 135.575}, {1.164383, 2.017232, 0, -276.836}}
)

// Decode reads a JPEG, PNG or WebP image. One with too many pixels is refused from its header.
func Decode(r io.Reader) (*Photo, error) {
	var file bytes.Buffer
	r = io.LimitReader(r, MaxBytes+1)
	config, format, headerErr := image.DecodeConfig(io.TeeReader(r, &file))
	if headerErr == nil && int64(config.Width)*int64(config.Height) > MaxPixels {
		return nil, fmt.Errorf("%w: it is %d×%d, and the limit is %d million pixels; scale it down", ErrTooLarge, config.Width, config.Height, MaxPixels/1_000_000)
	}
	if errors.Is(headerErr, image.ErrFormat) {
		return nil, fmt.Errorf("%w: save it as JPEG, PNG or WebP", ErrBadPhoto)
	}
	if _, err := file.ReadFrom(r); err != nil {
		return nil, err
	}
	if file.Len() > MaxBytes {
		return nil, fmt.Errorf("%w: the limit is %d MB; scale it down", ErrTooLarge, MaxBytes>>20)
	}
	if headerErr != nil {
		return nil, damagedPhoto(headerErr)
	}
	img, _, err := image.Decode(bytes.NewReader(file.Bytes()))
	if err != nil {
		return nil, damagedPhoto(err)
	}
	if img.Bounds().Empty() {
		return nil, fmt.Errorf("%w: it has no pixels", ErrBadPhoto)
	}
	p := newPhoto(img, format)
	p.orient(orientation(exifBlock(file.Bytes(), format)))
	return p, nil
}

func damagedPhoto(cause error) error {
	return fmt.Errorf("%w (%w): copy it again, or save it anew as JPEG or PNG", ErrBadPhoto, cause)
}

// newPhoto keeps the decoder's own planes where it can: few of their pixels will be read.
func newPhoto(img image.Image, format string) *Photo {
	width, height := img.Bounds().Dx(), img.Bounds().Dy()
	p := &Photo{Width: width, Height: height, toRGB: fromRGB}
	whole := func(pixels []uint8, step, stride int) *plane {
		return &plane{pixels: pixels, width: width, height: height, step: step, stride: stride, coverX: 1, coverY: 1}
	}
	switch img := img.(type) {
	case *image.Gray:
		grey := whole(img.Pix, 1, img.Stride)
		p.planes = [3]*plane{grey, grey, grey}
	case *image.YCbCr:
		if p.toRGB = fromJPEG; format == "webp" {
			p.toRGB = fromVideo // lossy WebP keeps luma between 16 and 235, which package image does not know
		}
		cover := chromaCover[img.SubsampleRatio]
		p.planes = [3]*plane{whole(img.Y, 1, img.YStride), whole(img.Cb, 1, img.CStride).coarser(cover), whole(img.Cr, 1, img.CStride).coarser(cover)}
	default:
		rgba, ok := img.(*image.RGBA)
		if !ok {
			rgba = image.NewRGBA(img.Bounds())
			draw.Draw(rgba, rgba.Rect, img, rgba.Rect.Min, draw.Src)
		}
		for i := range p.planes {
			p.planes[i] = whole(rgba.Pix[i:], 4, rgba.Stride)
		}
	}
	return p
}

var chromaCover = map[image.YCbCrSubsampleRatio]image.Point{
	image.YCbCrSubsampleRatio444: {1, 1}, image.YCbCrSubsampleRatio422: {2, 1}, image.YCbCrSubsampleRatio420: {2, 2},
	image.YCbCrSubsampleRatio440: {1, 2}, image.YCbCrSubsampleRatio411: {4, 1}, image.YCbCrSubsampleRatio410: {4, 2},
}

// orient applies an EXIF orientation.
func (p *Photo) orient(orientation int) {
	w, h := float64(p.Width), float64(p.Height)
	p.toStored = [...]affine{
		1: {1, 0, 0, 0, 1, 0}, 2: {-1, 0, w, 0, 1, 0}, 3: {-1, 0, w, 0, -1, h}, 4: {1, 0, 0, 0, -1, h},
		5: {0, 1, 0, 1, 0, 0}, 6: {0, 1, 0, -1, 0, h}, 7: {0, -1, w, -1, 0, h}, 8: {0, -1, w, 1, 0, 0},
	}[orientation]
	if orientation >= 5 {
		p.Width, p.Height = p.Height, p.Width
	}
}
