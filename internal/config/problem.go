package config

// A problem is something wrong with one key of a section.
type problem struct {
	// key is the path below the section, such as "app.id"; empty for the section itself.
	key string
	// text says what is wrong and how to fix it.
	text string
}
