package ci

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"

	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/httpclient"
)

// A bucket is an object store.
type bucket interface {
	// page returns one page of names, and the token of the next. A folder's name ends in a slash.
	page(ctx context.Context, q bucketQuery, token string) (names []string, next string, err error)
	address(name string) string
}

type bucketQuery struct {
	prefix string
	// shallow lists folders in place of what is in them.
	shallow bool
	// from lets the store skip the names that sort before it.
	from string
}

func listBucket(ctx context.Context, b bucket, q bucketQuery) (all []string, err error) {
	token := ""
	for range maxPages {
		names, next, err := b.page(ctx, q, token)
		if err != nil {
			return nil, fmt.Errorf("list %s: %w", q.prefix, err)
		}
		if all = append(all, names...); next == "" {
			slices.Sort(all)
			return slices.Compact(all), nil
		}
		token = next
	}
	return nil, fmt.Errorf("list %s: more than %d pages", q.prefix, maxPages)
}

// parameters returns the pairs of name and value whose value is set.
func parameters(pairs ...string) url.Values {
	v := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			v.Set(pair[0], pair[1])
		}
	}
	return v
}

func (q bucketQuery) delimiter() string {
	if q.shallow {
		return "/"
	}
	return ""
}

// A gcs speaks Google Cloud Storage's JSON API.
type gcs struct {
	*web
	name string
}

func (b gcs) page(ctx context.Context, q bucketQuery, token string) ([]string, string, error) {
	var reply struct {
		Items         []struct{ Name string }
		Prefixes      []string
		NextPageToken string
	}
	_, err := b.json(ctx, b.web.address("/storage/v1/b/"+b.name+"/o", parameters(
		"prefix", q.prefix, "delimiter", q.delimiter(), "startOffset", q.from, "pageToken", token,
		"fields", "items(name),prefixes,nextPageToken")), &reply)
	for _, item := range reply.Items {
		reply.Prefixes = append(reply.Prefixes, item.Name)
	}
	return reply.Prefixes, reply.NextPageToken, err
}

func (b gcs) address(name string) string {
	return b.web.address("/storage/v1/b/"+b.name+"/o/"+escapeStrictly(name), parameters("alt", "media"))
}

// serviceAccount returns a signer that trades a service account's key for tokens.
func serviceAccount(c config.Source, o Options) (func(*http.Request) error, error) {
	text, err := c.Credentials().Read()
	if err != nil {
		return nil, err
	}
	var key struct {
		Email    string `json:"client_email"`
		Key      string `json:"private_key"`
		KeyID    string `json:"private_key_id"`
		TokenURL string `json:"token_uri"`
	}
	if json.Unmarshal([]byte(text), &key) != nil || key.Email == "" || key.Key == "" || key.TokenURL == "" {
		return nil, errors.New("credentials: this is no service account's JSON key; use the file that Google Cloud gave you, or token_file for a ready token")
	}
	client, err := httpclient.New(httpclient.Config{BaseURL: key.TokenURL, CAFile: c.CAFile, Proxy: c.Proxy, Timeout: o.Timeout})
	if err != nil {
		return nil, fmt.Errorf("credentials: token_uri: %w", err)
	}
	login := jwt.Config{
		Email: key.Email, PrivateKey: []byte(key.Key), PrivateKeyID: key.KeyID, TokenURL: key.TokenURL,
		Scopes: []string{"https://www.googleapis.com/auth/devstorage.read_only"},
	}
	tokens := login.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, client))
	return func(req *http.Request) error {
		token, err := tokens.Token()
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < 500 {
			return permanentError{fmt.Errorf("log in as %s: %w: %s", key.Email, ErrDenied, refusal.Response.Status)}
		}
		if err != nil {
			return fmt.Errorf("log in as %s: %w", key.Email, err)
		}
		token.SetAuthHeader(req)
		return nil
	}, nil
}

// An s3 speaks S3's API, with the bucket in the path, which every such store takes.
type s3 struct {
	*web
	name string
}

func (b s3) page(ctx context.Context, q bucketQuery, token string) ([]string, string, error) {
	var reply struct {
		XMLName  xml.Name `xml:"ListBucketResult"`
		Keys     []string `xml:"Contents>Key"`
		Prefixes []string `xml:"CommonPrefixes>Prefix"`
		Next     string   `xml:"NextContinuationToken"`
	}
	address := b.web.address("/"+b.name, parameters(
		"list-type", "2", "prefix", q.prefix, "delimiter", q.delimiter(), "start-after", q.from, "continuation-token", token))
	err := b.get(ctx, address, func(resp *http.Response) error {
		data, err := readAll(resp.Body, maxReply)
		if err != nil {
			return err
		}
		if err := xml.Unmarshal(data, &reply); err != nil {
			return permanentError{fmt.Errorf("the reply is no S3 listing; check the source's url: %w", err)}
		}
		return nil
	})
	return append(reply.Keys, reply.Prefixes...), reply.Next, err
}

func (b s3) address(name string) string {
	return b.web.address("/"+b.name+"/"+strings.ReplaceAll(escapeStrictly(name), "%2F", "/"), nil)
}

// escapeStrictly escapes all but letters, digits and "-_.~", as a signature needs.
func escapeStrictly(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

// An accessKey signs requests by AWS Signature Version 4.
type accessKey struct{ id, secret, session, region string }

func (k accessKey) sign(req *http.Request) error {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return hex.EncodeToString(sum[:])
	}
	mac := func(key []byte, text string) []byte {
		h := hmac.New(sha256.New, key)
		h.Write([]byte(text))
		return h.Sum(nil)
	}
	stamp := time.Now().UTC().Format("20060102T150405Z")
	headers := map[string]string{"host": req.URL.Host, "x-amz-content-sha256": hash(""), "x-amz-date": stamp}
	if k.session != "" {
		headers["x-amz-security-token"] = k.session
	}
	names := slices.Sorted(maps.Keys(headers))
	request := []string{req.Method, req.URL.EscapedPath(), strings.ReplaceAll(req.URL.Query().Encode(), "+", "%20")}
	for _, name := range names {
		request = append(request, name+":"+headers[name])
		if name != "host" {
			req.Header.Set(name, headers[name])
		}
	}
	request = append(request, "", strings.Join(names, ";"), hash(""))

	parts := []string{stamp[:8], k.region, "s3", "aws4_request"}
	key := []byte("AWS4" + k.secret)
	for _, part := range parts {
		key = mac(key, part)
	}
	scope := strings.Join(parts, "/")
	signature := mac(key, "AWS4-HMAC-SHA256\n"+stamp+"\n"+scope+"\n"+hash(strings.Join(request, "\n")))
	req.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%x", k.id, scope, strings.Join(names, ";"), signature))
	return nil
}

// openBucket returns a config's bucket, and its place without a path.
func openBucket(c config.Source, o Options) (bucket, *web, prowPlace, error) {
	w, err := newWeb(c, o, "")
	if err != nil {
		return nil, nil, prowPlace{}, err
	}
	if name, ok := strings.CutPrefix(c.Bucket, "s3://"); ok {
		secret, secretErr := c.SecretKey().Read()
		session, sessionErr := c.SessionToken().Read()
		if secret != "" {
			w.gate.sign = accessKey{c.User, secret, session, c.Region}.sign
		}
		return s3{w, name}, w, prowPlace{scheme: "s3", bucket: name}, errors.Join(secretErr, sessionErr)
	}
	name := strings.TrimPrefix(c.Bucket, "gs://")
	if c.Credentials().Given() {
		w.gate.sign, err = serviceAccount(c, o)
	}
	return gcs{w, name}, w, prowPlace{scheme: "gs", bucket: name}, err
}
