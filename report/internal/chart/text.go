package chart

import (
	"image/color"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Each style is anchored at its left end, half way up.
var (
	titleText   = textStyle(17, xfont.WeightBold, Ink)
	headingText = textStyle(12, xfont.WeightBold, Ink)
	labelText   = textStyle(11, xfont.WeightNormal, Ink)
	noteText    = textStyle(10.5, xfont.WeightNormal, Muted)
)

func textStyle(size vg.Length, weight xfont.Weight, ink color.Color) text.Style {
	return text.Style{
		Color:   ink,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Weight: weight, Size: size},
		YAlign:  text.YCenter,
		Handler: plot.DefaultTextHandler,
	}
}

func noteStyle(alarm bool) text.Style {
	style := noteText
	if alarm {
		style.Color, style.Font.Weight = Worse, xfont.WeightBold
	}
	return style
}

func aligned(style text.Style, x text.XAlignment) text.Style {
	style.XAlign = x
	return style
}

func write(c draw.Canvas, style text.Style, x, y vg.Length, s string) {
	if s != "" {
		c.FillText(style, vg.Point{X: x, Y: y}.Add(lift(style)), s)
	}
}

// lift returns the offset that centres lower-case letters on the anchor. gonum centres the whole line, including descenders.
func lift(style text.Style) vg.Point {
	sin, cos := math.Sincos(style.Rotation)
	return vg.Point{X: vg.Length(-sin), Y: vg.Length(cos)}
}

// printable replaces the characters that the font lacks with "?", since they would otherwise vanish.
func printable(s string) []rune {
	face := font.DefaultCache.Lookup(labelText.Font, labelText.Font.Size).Face
	runes := []rune(s)
	for i, r := range runes {
		if unicode.IsSpace(r) {
			runes[i] = ' '
		} else if r < ' ' || r > '~' {
			if glyph, err := face.GlyphIndex(nil, r); err != nil || glyph == 0 || !unicode.IsGraphic(r) {
				runes[i] = '?'
			}
		}
	}
	return runes
}

// fit makes s printable and at most width wide. It cuts the middle, since names differ most at their ends.
func fit(style text.Style, s string, width vg.Length) string { return fitKeeping(style, s, width, 0.5) }

// fitKeeping is like fit, and takes the share head of what it keeps from the start.
func fitKeeping(style text.Style, s string, width vg.Length, head float64) string {
	runes := printable(s)
	most := min(len(runes), int(width/2)) // no glyph is narrower than two points
	if s == "" || most == len(runes) && style.Width(string(runes)) <= width {
		return string(runes)
	}
	cut := func(keep int) string {
		start := int(head * float64(keep))
		return string(runes[:start]) + "…" + string(runes[len(runes)-keep+start:])
	}
	tooMany := sort.Search(max(most, 0), func(keep int) bool { return style.Width(cut(keep)) > width })
	return cut(max(tooMany-1, 0))
}

// wrap breaks s between words into lines of at most width.
func wrap(style text.Style, s string, width vg.Length) []string {
	const maxLines = 4
	var lines []string
	used := width
	for _, word := range strings.Fields(s) {
		word = fit(style, word, width)
		needed := style.Width(" " + word)
		switch {
		case used+needed <= width:
			lines[len(lines)-1] += " " + word
			used += needed
		case len(lines) == maxLines:
			lines[maxLines-1] += " …"
			return lines
		default:
			lines, used = append(lines, word), needed
		}
	}
	return lines
}

// fitAll fits each label into limit, and returns the width of the widest. It cuts them
// where that leaves them all distinct. If no place does, it numbers those that look alike.
func fitAll(style text.Style, labels []string, limit vg.Length) (fitted []string, widest vg.Length) {
	for _, head := range []float64{0.5, 0.2, 0.8, 0, 1} {
		fitted, widest = nil, 0
		meanings, distinct := map[string][]string{}, true
		for _, label := range labels {
			short := fitKeeping(style, label, limit, head)
			if !slices.Contains(meanings[short], label) {
				meanings[short] = append(meanings[short], label)
			}
			if n := slices.Index(meanings[short], label); n > 0 {
				short, distinct = fit(style, label+" #"+strconv.Itoa(n+1), limit), false
			}
			fitted, widest = append(fitted, short), max(widest, style.Width(short))
		}
		if distinct {
			break
		}
	}
	return fitted, widest
}
