package setting

import (
	"regexp"

	"github.com/dejabug/dejabug/internal/httpclient"
)

// A Connection says how to reach a source or tracker.
type Connection struct {
	URL       string `yaml:"url"`
	User      string `yaml:"user"`
	TokenEnv  string `yaml:"token_env"`
	TokenFile string `yaml:"token_file"`
	// App logs in as a GitHub App, in place of a token.
	App *App `yaml:"app"`
	// CAFile holds certificates to trust beside the system's.
	CAFile string `yaml:"ca_file"`
	// Proxy overrides HTTPS_PROXY and the related variables.
	Proxy string `yaml:"proxy"`
}

// An App is a GitHub App's installation.
type App struct {
	ID             int64  `yaml:"id"`
	InstallationID int64  `yaml:"installation_id"`
	PrivateKeyEnv  string `yaml:"private_key_env"`
	PrivateKeyFile string `yaml:"private_key_file"`
}

// Token returns where the connection's token is kept.
func (c Connection) Token() Secret {
	return Secret{Key: "token", Env: c.TokenEnv, File: c.TokenFile}
}

// Check reports a bad address, and a login that is incomplete or given twice.
func (c Connection) Check(check Checker) {
	if _, err := httpclient.ParseBase(c.URL); c.URL != "" && err != nil {
		check.Errorf("url", "%v", err)
	}
	switch {
	case c.App == nil:
	case c.Token().Given():
		check.Errorf("app", "both a token and an app are given; keep one")
	case c.App.ID <= 0 || c.App.InstallationID <= 0 || !c.App.privateKey().Given():
		check.Errorf("app", "an app needs id, installation_id, and private_key_file or private_key_env")
	}
}

// Credential reads the connection's secrets as they are now.
func (c Connection) Credential() (login httpclient.Credential, err error) {
	login.User = c.User
	if c.App == nil {
		login.Token, err = c.Token().Read()
		return login, err
	}
	login.App = &httpclient.App{ID: c.App.ID, InstallationID: c.App.InstallationID}
	login.App.PrivateKey, err = c.App.privateKey().Read()
	return login, err
}

func (a App) privateKey() Secret {
	return Secret{Key: "private_key", Env: a.PrivateKeyEnv, File: a.PrivateKeyFile}
}

// IsRepo reports whether name has the form OWNER/NAME.
func IsRepo(name string) bool { return repoName.MatchString(name) }

var repoName = regexp.MustCompile(`^[\w.-]+/[\w.-]+$`)
