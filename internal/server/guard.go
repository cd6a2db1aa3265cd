package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// The page's script and styles come from the server alone. Its one other source is the photo that the user chose.
const contentPolicy = "default-src 'self'; img-src 'self' blob:; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/v1/") }

// guard refuses requests from other sites' pages, and from anyone without the token.
func (s *Server) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h, private := w.Header(), isAPI(r) || r.URL.Path == "/metrics"
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		if private {
			h.Set("Cache-Control", "no-store")
		}
		switch {
		// A site can point its own name at 127.0.0.1, but cannot change the name that the browser sends.
		case s.Token == "" && !isLoopback(r.Host):
			refuse(w, http.StatusForbidden, "the Host header must be localhost or a loopback address; to serve under another name, set a token")
		// The check passes every GET, so it is shown a POST. A link to the page is harmless.
		case r.URL.Path != "/" && origins.Check(&http.Request{Method: http.MethodPost, Host: r.Host, Header: r.Header}) != nil:
			refuse(w, http.StatusForbidden, "pages from other origins may not call this server")
		case private && s.Token != "" && !hasToken(r, s.Token):
			h.Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "send the server's token in the header Authorization: Bearer TOKEN")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func hasToken(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(token)) // digests hide the length
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

// limit bounds the number and the time of API requests. Health and metrics are answered however busy the server is.
func (s *Server) limit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isAPI(r) {
			next.ServeHTTP(w, r)
			return
		}
		if !s.admitted.tryEnter() {
			w.Header().Set("Retry-After", "1")
			refuse(w, http.StatusServiceUnavailable, fmt.Sprintf("the server is at its limit of %d requests: try again shortly, or raise --max-requests", s.MaxRequests))
			return
		}
		defer s.admitted.leave()
		ctx, cancel := context.WithTimeout(r.Context(), s.Timeout)
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// refuse answers in the form that the API's own errors have.
func refuse(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail))
}
