package record

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// LastDigit returns what one unit of a printed number's last digit is worth, or 0 for a whole number, which may be a count.
func LastDigit(number string) float64 {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	_, fraction, _ := strings.Cut(mantissa, ".")
	power, _ := strconv.Atoi(exponent)
	if step := math.Pow10(power - len(fraction)); fraction+exponent != "" && !math.IsInf(step, 0) {
		return step
	}
	return 0
}

// A result's Step is stored as one more value on its sample's line, in a unit that starts so.
const stepPrefix = "last-digit-"

// StepValue returns the value that stores the Step of a result in that unit.
func StepValue(step float64, unit string) Value { return Value{Value: step, Unit: stepPrefix + unit} }

// attachSteps moves the stored steps to their results.
func (r *Run) attachSteps() {
	steps := map[[2]string]float64{}
	r.Results = slices.DeleteFunc(r.Results, func(result Result) bool {
		unit, isStep := strings.CutPrefix(result.Unit, stepPrefix)
		if isStep && len(result.Samples) > 0 {
			steps[[2]string{result.Name, unit}] = slices.Max(result.Samples)
		}
		return isStep
	})
	for i, result := range r.Results {
		r.Results[i].Step = steps[[2]string{result.Name, result.Unit}]
	}
}
