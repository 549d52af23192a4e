package systems

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/dial"
	"github.com/werk/werk/internal/pgconfig"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/tools/mcp"
)

const (
	loginRefused    = "system_login_refused"
	otherFailure    = "system_other_failure"
	maxMessageBytes = 1000
)

// A Failure says why a system cannot be used. It holds no secret.
type Failure struct {
	Reason  *reason.Reason `json:"reason"`
	Message string         `json:"message" doc:"In English, and often in the system's own words"`
}

func (f *Failure) refusal() error {
	return &change.Refusal{Message: f.Message, Reason: f.Reason}
}

// failureOf words an error for a page, or returns nil for none.
func failureOf(err error, hide func(string) string) *Failure {
	if err == nil {
		return nil
	}
	failure := &Failure{Reason: causeOf(err), Message: clip.To(hide(err.Error()), maxMessageBytes)}
	for name, value := range failure.Reason.Params {
		failure.Reason.Params[name] = hide(value)
	}
	return failure
}

// serverCauses holds the causes by PostgreSQL's and MySQL's codes, and by the reasons that tools give.
var serverCauses = map[any]string{
	"28P01": loginRefused, "28000": loginRefused, uint16(1045): loginRefused, uint16(1698): loginRefused,
	"3D000": "system_unknown_database", "42501": "system_unknown_database",
	uint16(1049): "system_unknown_database", uint16(1044): "system_unknown_database",
	"access_refused": loginRefused, "not_there": "system_not_there",
}

func causeOf(err error) *reason.Reason {
	if refusal, ok := errors.AsType[*change.Refusal](err); ok {
		return refusal.Reason
	}
	given := reason.Of(err)
	if given != nil && strings.HasPrefix(given.Code, "system_no_") {
		return given
	}
	if code := networkCause(err); code != "" {
		return reason.New(code)
	}
	var key any
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		key = refusal.Code
	} else if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		key = refusal.Number
	} else if given != nil {
		key = given.Code
	} else if errors.Is(err, mcp.ErrLogin) {
		key = "access_refused"
	}
	if code := serverCauses[key]; code != "" {
		return reason.New(code)
	}
	return reason.New(otherFailure)
}

// networkCause returns the code for a failure before the system has answered, or "".
func networkCause(err error) string {
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, dial.ErrMetadata):
		return "system_reserved_address"
	case has[*net.DNSError](err):
		return "system_unknown_host"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "system_port_closed"
	case errors.Is(err, context.DeadlineExceeded), isNetwork && network.Timeout():
		return "system_silent"
	case has[*tls.CertificateVerificationError](err):
		return "system_certificate"
	case has[tls.RecordHeaderError](err), errors.Is(err, http.ErrSchemeMismatch):
		return "system_without_tls"
	case errors.Is(err, mysql.ErrNoTLS), pgconfig.LacksTLS(err):
		return "system_without_tls"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return "system_hung_up"
	}
	return ""
}

func has[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
