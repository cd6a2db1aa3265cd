// Package eval scores answers and predictions, and calibrates their probabilities.
package eval
