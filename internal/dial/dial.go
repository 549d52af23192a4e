// Package dial connects to the systems that a project names, but never to a cloud's metadata service.
// It checks each connection, since a name may come to stand for another address than when it was tested.
package dial

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"
)

// ErrMetadata is the error of a refused connection.
var ErrMetadata = errors.New("the address is that of a cloud's metadata service, to which werk connects no system")

// metadataIPs give a cloud machine its own credentials. Other link-local addresses
// stay open, since containers and service meshes reach ordinary systems by them.
var metadataIPs = []string{
	"169.254.169.254", "169.254.170.2", "169.254.170.23", "169.254.0.23", "169.254.42.42",
	"100.100.100.200", "168.63.129.16", "192.0.0.192",
	"fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254", "fd00:42::42", "fe80::a9fe:a9fe",
}

// IsMetadata reports whether an address is that of a cloud's metadata service.
func IsMetadata(ip netip.Addr) bool {
	return slices.Contains(metadataIPs, ip.Unmap().WithZone("").String())
}

// Control is for a [net.Dialer].
func Control(_, address string, _ syscall.RawConn) error {
	dialled, err := netip.ParseAddrPort(address) // A socket's path is no IP address.
	if err == nil && IsMetadata(dialled.Addr()) {
		return ErrMetadata
	}
	return nil
}

// Context connects with no time limit but that of ctx.
func Context(ctx context.Context, network, address string) (net.Conn, error) {
	return (&net.Dialer{Control: Control}).DialContext(ctx, network, address)
}
