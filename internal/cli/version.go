package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by a release build. Otherwise the module's version stands.
var version string

func versionCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print werk's version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if s.json {
				return s.printJSON(
					map[string]string{"version": buildVersion(), "go": runtime.Version(), "platform": platform},
				)
			}
			s.say(plain, "werk %s (%s, %s)", buildVersion(), runtime.Version(), platform)
			return nil
		},
	}
}

func buildVersion() string {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(version, cmp.Or(info, &debug.BuildInfo{}).Main.Version, "(devel)")
}
