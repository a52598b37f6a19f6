package config

import (
	"cmp"
	"net"
	"strconv"
)

// Server sets up the web server of serve.
type Server struct {
	// Listen is the address to listen on, as host:port.
	Listen string `yaml:"listen"`
}

// Secrets returns the secrets that only the server needs.
func (s *Server) Secrets() []Secret { return nil }

func (s *Server) check(_ string) []problem {
	s.Listen = cmp.Or(s.Listen, "127.0.0.1:8080")
	_, port, err := net.SplitHostPort(s.Listen)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return []problem{{"listen", `must be a host and port, such as 127.0.0.1:8080, or ":8080" for every interface`}}
	}
	return nil
}
