package trackers

import "text/template"

// CheckTemplate reports what is wrong with a title or body template.
func CheckTemplate(text string) error {
	_, err := template.New("template").Parse(text)
	return err
}
