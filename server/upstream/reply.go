package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tmaxmax/go-sse"

	"github.com/ice-develop/ice/internal/exactjson"
)

// MaxAnswerSize bounds all that an app sends in answer to one request, progress included.
const MaxAnswerSize = 16 << 20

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

// A reply is the answer to one request, as it arrives.
type reply struct {
	conversation
	id        jsontext.Value
	body      io.Reader
	remaining int
	lastEvent string
	result    jsontext.Value
}

// Read applies the size limit.
func (r *reply) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	if r.remaining -= n; r.remaining < 0 {
		return 0, errTooLarge
	}
	return n, err
}

func (r *reply) read(ctx context.Context, response *http.Response) error {
	r.body = response.Body
	if response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return r.readStream(ctx)
	}
	text, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	answer, ok := exactjson.Split(text)
	if !ok {
		answer = nil
	}
	return r.accept(answer, response.StatusCode)
}

func (r *reply) readStream(ctx context.Context) error {
	for event, err := range sse.Read(r, &sse.ReadConfig{MaxEventSize: MaxAnswerSize}) {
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
			r.call.Notify(method, m.Get("params"))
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
