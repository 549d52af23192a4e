package app

import "github.com/werk/werk/tools/integrations"

func init() {
	registerIntegration("http", integrations.HTTP)
	registerIntegration("openapi", integrations.OpenAPI)
	registerIntegration("caldav", integrations.CalDAV)
}
