package form

// A Set is a long list of forms, indexed by the byte that a line must start with.
type Set struct {
	byFirst [256][]string
	// open holds the forms that start with %s or %w.
	open []string
}

// NewSet returns a set of the forms.
func NewSet(forms []string) *Set {
	s := new(Set)
	for _, form := range forms {
		switch {
		case form[0] != '%':
			s.byFirst[form[0]] = append(s.byFirst[form[0]], form)
		case form[1] == 'd':
			for digit := '0'; digit <= '9'; digit++ {
				s.byFirst[digit] = append(s.byFirst[digit], form)
			}
		default:
			s.open = append(s.open, form)
		}
	}
	return s
}

// Match reports whether line has one of the forms.
func (s *Set) Match(line string) bool {
	return line != "" && Match(line, s.byFirst[line[0]]...) || Match(line, s.open...)
}
