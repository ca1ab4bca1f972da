package standin

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Bearer is an OAUTHBEARER login.
type Bearer struct {
	Token      string
	Extensions map[string]string
}

// CheckBearers adds OAUTHBEARER, which kfake lacks, to a cluster without SASL.
// It judges the logins that arrive and can't insist on one, so a test must see
// that check was called.
func CheckBearers(cluster *kfake.Cluster, check func(Bearer) error) {
	cluster.ControlKey(int16(kmsg.SASLHandshake), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		response := request.ResponseKind().(*kmsg.SASLHandshakeResponse)
		response.SupportedMechanisms = []string{"OAUTHBEARER"}
		if request.(*kmsg.SASLHandshakeRequest).Mechanism != "OAUTHBEARER" {
			response.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		}
		return response, nil, true
	})
	cluster.ControlKey(int16(kmsg.SASLAuthenticate), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		bearer := Bearer{Extensions: map[string]string{}}
		for _, field := range strings.Split(string(request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes), "\x01")[1:] {
			if key, value, ok := strings.Cut(field, "="); key == "auth" {
				bearer.Token = strings.TrimPrefix(value, "Bearer ")
			} else if ok {
				bearer.Extensions[key] = value
			}
		}
		response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		if err := check(bearer); err != nil {
			response.ErrorCode, response.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new(err.Error())
		}
		return response, nil, true
	})
}
