package trackertest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
)

// specs gives a router for each vendor's OpenAPI description.
var specs = map[Kind]func() (routers.Router, error){
	GitHub:    sync.OnceValues(func() (routers.Router, error) { return loadSpec("github-rest.json") }),
	JiraCloud: sync.OnceValues(func() (routers.Router, error) { return loadSpec("jira-cloud-v2.json") }),
}

func loadSpec(name string) (routers.Router, error) {
	_, here, _, _ := runtime.Caller(0)
	data, err := os.ReadFile(filepath.Join(filepath.Dir(here), "../../../../shared/specs", name))
	if err != nil {
		return nil, err
	}
	// Jira's own times, with a zone such as +0000, break the format that it declares.
	if strings.HasPrefix(name, "jira") {
		data = bytes.ReplaceAll(data, []byte(`"date-time"`), []byte(`"jira-time"`))
	}
	doc, err := openapi3.NewLoader().LoadFromData(data)
	if err != nil {
		return nil, err
	}
	// A Jira field may hold anything, by which OpenAPI 3.0 does not mean null; Jira does.
	if issue := doc.Components.Schemas["IssueBean"]; issue != nil {
		issue.Value.Properties["fields"].Value.AdditionalProperties.Schema.Value.Nullable = true
	}
	doc.Servers = nil // The fakes are at another address.
	return gorillamux.NewRouter(doc)
}

// CheckSpec makes each later request, and each 2xx reply, that breaks the
// vendor's OpenAPI description fail the test. It reports whether there is one:
// they are kept in ../shared/specs beside the checkout, and Data Center has none.
func (s *Server) CheckSpec() bool {
	load := specs[s.kind]
	if load == nil {
		return false
	}
	spec, err := load()
	if os.IsNotExist(err) {
		return false
	} else if err != nil {
		s.t.Fatal(err)
	}
	defer s.lock()()
	s.spec = spec
	return true
}

func checkExchange(spec routers.Router, req *http.Request, body []byte, reply *httptest.ResponseRecorder) error {
	route, params, err := spec.FindRoute(req)
	if err != nil {
		return err
	}
	req = req.Clone(req.Context())
	req.Body = io.NopCloser(bytes.NewReader(body))
	in := &openapi3filter.RequestValidationInput{
		Request: req, PathParams: params, Route: route,
		Options: &openapi3filter.Options{
			AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true,
			// Jira marks as read-only the very keys by which a request names things.
			ExcludeReadOnlyValidations: true,
		},
	}
	err = openapi3filter.ValidateRequest(req.Context(), in)
	if err != nil || reply.Code >= http.StatusMultipleChoices || reply.Body.Len() == 0 {
		return err
	}
	out := &openapi3filter.ResponseValidationInput{RequestValidationInput: in, Status: reply.Code, Header: reply.Header(),
		Options: in.Options}
	return openapi3filter.ValidateResponse(req.Context(), out.SetBodyBytes(reply.Body.Bytes()))
}
