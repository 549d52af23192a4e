package dial

import "testing"

// PretendMetadata has one address count as the only metadata service during a test.
func PretendMetadata(t *testing.T, ip string) {
	actual := metadataIPs
	metadataIPs = []string{ip}
	t.Cleanup(func() { metadataIPs = actual })
}
