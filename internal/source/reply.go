package source

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dejabug/dejabug/internal/lenient"
)

// getJSON decodes the reply from a path into v, and reports whether the reply names a next page.
//
// A field of an unexpected type is left out with a warning, so v should hold only fields that are used.
// If it is one of the required ones, without which a list would pass for complete, that is an error.
func (api *client) getJSON(ctx context.Context, path string, query url.Values, v any, required ...string) (more bool, err error) {
	data, header, err := api.download(ctx, api.address(path, query), api.maxReply)
	if err != nil {
		return false, err
	}
	lost, err := lenient.Unmarshal(data, v)
	if i := slices.IndexFunc(lost, func(field string) bool { return slices.Contains(required, field) }); i >= 0 {
		err = fmt.Errorf("its field %s has an unexpected type", lost[i])
	}
	if err != nil { // a login page, say
		return false, unexpectedReply(path, err)
	}
	api.warnOfLost(path, lost)
	return header.Get("X-Next-Page") != "" || strings.Contains(header.Get("Link"), `rel="next"`), nil
}

func unexpectedReply(path string, why error) error {
	return permanentError{fmt.Errorf("GET %s: the reply is not the JSON expected; check the source's url: %w", path, why)}
}

// warnOfLost warns of the fields that were left out of the reply from a path, once for each name.
func (api *client) warnOfLost(path string, fields []string) {
	for _, field := range fields {
		if _, again := api.warned.LoadOrStore(field[strings.LastIndex(field, ".")+1:], true); !again {
			api.warn(fmt.Sprintf("GET %s: the field %s has an unexpected type, and is left out here and in like replies", path, field))
		}
	}
}

// getPages hands use each page of a list, until there are no more or use returns false.
func getPages[T any](ctx context.Context, api *client, path string, query url.Values, use func([]T) bool) error {
	query.Set("per_page", strconv.Itoa(pageSize))
	for n := 1; n <= maxPages; n++ {
		query.Set("page", strconv.Itoa(n))
		var page []T
		if more, err := api.getJSON(ctx, path, query, &page); err != nil || !use(page) || !more {
			return err
		}
	}
	return fmt.Errorf("%s: more than %d pages", path, maxPages)
}
