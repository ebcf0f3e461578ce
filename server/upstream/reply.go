package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tmaxmax/go-sse"

	"github.com/ice-develop/ice/internal/exactjson"
)

// MaxAnswerSize bounds all that an app sends in answer to one request, progress included.
const MaxAnswerSize = 16 << 20

// LargeAnswer is the size past which only a few answers are read at a time.
const LargeAnswer = 1 << 20

var (
	errStreamEnded = errors.New("the app's stream ended without an answer")
	errTooLarge    = fmt.Errorf("the app's answer is larger than %d MiB", MaxAnswerSize>>20)
	errNonsense    = errors.New("the app's answer is no JSON-RPC response to the request")
)

// A Refusal is an HTTP or JSON-RPC error from the app. Its text is for the log.
type Refusal struct {
	Status int
	// Code is 0 unless the app sent a JSON-RPC error.
	Code    int64
	Message string
	Data    jsontext.Value
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("the app answered HTTP %d, error %d: %.200q", r.Status, r.Code, r.Message)
}

// final reports whether asking again would get the same answer.
func (r *Refusal) final() bool {
	passing := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests}
	return r.Status < http.StatusInternalServerError && !slices.Contains(passing, r.Status)
}

// A reply is the answer to one request, as it arrives.
type reply struct {
	conversation
	id        jsontext.Value
	size      int
	lastEvent string
	result    jsontext.Value
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// bounded applies the size limits. Only a call's answer may be large.
func (r *reply) bounded(ctx context.Context, body io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := body.Read(p)
		before := r.size
		switch r.size += n; {
		case r.size > MaxAnswerSize || r.size > LargeAnswer && r.call.MakeRoom == nil:
			return 0, errTooLarge
		case r.size > LargeAnswer && before <= LargeAnswer:
			return n, cmp.Or(r.call.MakeRoom(ctx), err)
		}
		return n, err
	})
}

func (r *reply) read(ctx context.Context, response *http.Response) error {
	body := r.bounded(ctx, response.Body)
	if response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return r.readStream(ctx, body)
	}
	text, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	answer, ok := exactjson.Split(text)
	if !ok {
		answer = nil
	}
	return r.accept(answer, response.StatusCode)
}

func (r *reply) readStream(ctx context.Context, body io.Reader) error {
	for event, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: MaxAnswerSize}) {
		if err != nil {
			return err
		}
		if event.LastEventID != "" {
			r.lastEvent = event.LastEventID
		}
		if event.Data == "" || event.Type != "" && event.Type != "message" {
			continue
		}
		m, ok := exactjson.Split([]byte(event.Data))
		switch method, id := m.Text("method"), m.Get("id"); {
		case !ok:
			return errNonsense
		case method == "":
			return r.accept(m, http.StatusOK)
		case id == nil:
			if r.call.Notify != nil {
				r.call.Notify(method, m.Get("params"))
			}
		default:
			if err := r.decline(ctx, id, method); err != nil {
				return err
			}
		}
	}
	return errStreamEnded
}

// decline answers a request from the app. None can be relayed, as the client's answer might reach another replica.
func (r *reply) decline(ctx context.Context, id jsontext.Value, method string) error {
	answer := envelope(id).Set("error", jsontext.Value(`{"code":-32601,"message":"ICE relays no requests to the client"}`))
	if method == "ping" {
		answer = envelope(id).Set("result", jsontext.Value("{}"))
	}
	return r.tell(ctx, "", answer.Join())
}

func (r *reply) accept(answer exactjson.Object, status int) error {
	if failure, failed := exactjson.Split(answer.Get("error")); failed || status != http.StatusOK {
		code, _ := strconv.ParseInt(string(failure.Get("code")), 10, 64)
		return &Refusal{Status: status, Code: code, Message: failure.Text("message"), Data: failure.Get("data")}
	}
	if !bytes.Equal(answer.Get("id"), r.id) || answer.Get("result").Kind() != '{' {
		return errNonsense
	}
	r.result = answer.Get("result")
	return nil
}
