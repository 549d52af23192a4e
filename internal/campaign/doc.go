// Package campaign injects faults into real werk processes on loopback, and
// checks that the guarantees hold. It consists of tests. By default they are
// short; the flags make a long campaign:
//
//	go test ./internal/campaign -v -timeout 2h -run Campaign -args -runs 10000 -faults 1000 -seed 7
package campaign
