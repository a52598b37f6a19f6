package config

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
	// Proxy overrides HTTPS_PROXY and its kin.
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

// PrivateKey returns where the App's key is kept.
func (a App) PrivateKey() Secret {
	return Secret{Key: "private_key", Env: a.PrivateKeyEnv, File: a.PrivateKeyFile}
}
