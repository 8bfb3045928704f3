//go:build linux && cgo

package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/report"
)

func init() { definitions["devices"] = defineDevices }

func defineDevices(cmd *cobra.Command) action {
	cmd.Long = `Lists each backend's devices, or why it has none and what to install. The index is for --device.

Examples:
  accelbench devices
  accelbench devices --driver /opt/pocl-7.1 --format json`
	driver := cmd.Flags().String("driver", "system", "ask `DRIVER`: system, an install prefix, an ICD file or a shared library")
	printer := defineFormat(cmd, tableFormats)
	return func(std streams, operands []string) error {
		if len(operands) > 0 {
			return fmt.Errorf("devices takes no operand; did you mean --driver %s?", operands[0])
		}
		d, err := measure.ParseDriver(*driver)
		if err != nil {
			return err
		}
		return interruptible(std, func(ctx context.Context) error {
			inventories, err := measure.Devices(ctx, d)
			if err != nil {
				return err
			}
			var listed []report.Inventory
			for _, inventory := range inventories {
				listed = append(listed, report.Inventory(inventory))
			}
			return printer.emit(std, report.Devices(listed))
		})
	}
}
