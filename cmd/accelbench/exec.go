//go:build linux && cgo

package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/program"
)

func init() { definitions["exec"] = defineExec }

func defineExec(cmd *cobra.Command) action {
	cmd.Long = `Runs a command once, on this terminal, with the variables by which "ab" steers a program to a driver.
It measures nothing, and does not check that the command loads the driver.

Examples:
  accelbench exec /opt/pocl-7.1 -- gdb --args ./my-job
  accelbench exec /opt/openmpi-5 -- mpicc -o job-{label} job.c

Exit status: the command's; 2 for bad usage.`
	return func(_ streams, operands []string) error {
		if cmd.ArgsLenAtDash() != 1 || len(operands) < 2 {
			return errors.New("exec needs one driver and a command, as in: accelbench exec /opt/new-driver -- ./my-job")
		}
		d, err := measure.ParseProgramDriver(operands[0])
		if err != nil {
			return err
		}
		return program.Exec(d, operands[1:])
	}
}
