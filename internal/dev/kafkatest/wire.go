package kafkatest

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxFrame is Kafka's own limit. It also turns away a TLS handshake.
const maxFrame = 100 << 20

func readFrame(r io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxFrame {
		return nil, fmt.Errorf("a frame of %d bytes is too large", size)
	}
	frame := make([]byte, size)
	_, err := io.ReadFull(r, frame)
	return frame, err
}

func writeFrame(w io.Writer, frame []byte) error {
	_, err := w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...))
	return err
}

// requestFrame is a request with only its header parsed.
type requestFrame struct {
	key, version  int16
	correlationID int32
	clientID      string
	rest, raw     []byte
}

func readRequest(r io.Reader) (requestFrame, error) {
	raw, err := readFrame(r)
	if err != nil {
		return requestFrame{}, err
	}
	header := kbin.Reader{Src: raw}
	frame := requestFrame{key: header.Int16(), version: header.Int16(), correlationID: header.Int32(), raw: raw}
	if id := header.NullableString(); id != nil {
		frame.clientID = *id
	}
	frame.rest = header.Src
	return frame, header.Complete()
}

func (f requestFrame) fromCluster() bool { return isClusterClient(f.clientID) }

func isClusterClient(clientID string) bool { return strings.HasPrefix(clientID, adminClientID) }

func (f requestFrame) decode() (kmsg.Request, error) {
	request := kmsg.RequestForKey(f.key)
	request.SetVersion(f.version)
	body := kbin.Reader{Src: f.rest}
	if request.IsFlexible() {
		kmsg.SkipTags(&body)
	}
	return request, request.ReadFrom(body.Src)
}

func encodeResponse(correlationID int32, response kmsg.Response) []byte {
	frame := binary.BigEndian.AppendUint32(nil, uint32(correlationID))
	if response.IsFlexible() {
		frame = append(frame, 0) // no tagged fields
	}
	return response.AppendTo(frame)
}

// upstream is the tap's connection to its broker, on behalf of one client.
type upstream struct {
	id        int64
	conn      net.Conn
	formatter *kmsg.RequestFormatter
}

var upstreamIDs atomic.Int64

// connect dials the broker, until ctx ends. With ACLs on, it logs in for the client.
func (t *tap) connect(ctx context.Context, clientID string) (*upstream, error) {
	conn, err := t.dial(ctx)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { t.cluster.fates.betweenChanges(func() { conn.Close() }) })
	u := &upstream{id: upstreamIDs.Add(1), conn: conn, formatter: kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))}
	switch {
	case !t.cluster.options.ACLs:
		return u, nil
	case isClusterClient(clientID):
		return u, u.logIn(superuser)
	default:
		return u, u.logIn(tapUser)
	}
}

func (u *upstream) logIn(user string) error {
	if _, err := u.exchange(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"}); err != nil {
		return err
	}
	response, err := u.exchange(&kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: []byte("\x00" + user + "\x00" + password)})
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.(*kmsg.SASLAuthenticateResponse).ErrorCode)
}

func (u *upstream) roundTrip(request []byte) ([]byte, error) {
	if err := writeFrame(u.conn, request); err != nil {
		return nil, err
	}
	return readFrame(u.conn)
}

func (u *upstream) exchange(request kmsg.Request) (kmsg.Response, error) {
	const sizePrefix = 4
	frame, err := u.roundTrip(u.formatter.AppendRequest(nil, request, 0)[sizePrefix:])
	if err != nil {
		return nil, err
	}
	response := request.ResponseKind()
	body := kbin.Reader{Src: frame}
	body.Int32() // correlation ID
	if response.IsFlexible() {
		kmsg.SkipTags(&body)
	}
	return response, errors.Join(body.Complete(), response.ReadFrom(body.Src))
}
