# Makes what the guide's commands name, and goes into the folder where they run.
top=$PWD
mkdir bin opt work

# This accelbench measures less, and succeeds for any verdict.
cat >bin/accelbench <<END
#!/bin/sh
command=\$1 && shift
case "\$command \$*" in
fuzz* | selftest*) set -- "\$@" --budget 10s ;;
*' -- '* | *' --bench '*) set -- --rounds 3 "\$@" ;;
run* | ab*) set -- --rounds 3 --bench Alloc/crowded "\$@" ;;
esac
"$(command -v accelbench)" "\$command" "\$@"
status=\$?
case \$status in 0 | 1 | 3 | 4) ;; *) echo "no verdict: exit status \$status" && exit 1 ;; esac
END

# The launchers start one rank here.
cat >bin/srun <<'END'
#!/bin/sh
until [ "$1" = accelbench ] || [ -x "$1" ]; do shift; done
exec "$@"
END
cp bin/srun bin/mpirun
chmod +x bin/*
PATH=$top/bin:$PATH

ln -s "$DRIVERS"/* opt/
for name in baseline build good; do ln -s pocl-6.0 opt/$name; done
for version in 4 5; do
	mkdir -p opt/openmpi-$version/bin opt/openmpi-$version/lib
	echo "int rank(void) { return 0; }" | cc -shared -fPIC -x c -o opt/openmpi-$version/lib/libmpi.so -
	printf '#!/bin/sh\nexec cc "$@" -L"%s" -lmpi\n' "$top/opt/openmpi-$version/lib" >opt/openmpi-$version/bin/mpicc
	chmod +x opt/openmpi-$version/bin/mpicc
done

cd work
ln -s "$FFT_JOB" fft-job
mkdir results logs-550 logs-570 && ln -s "$ROOT/results/reference" results/
echo 'threshold Alloc/crowded 25%' >accelbench.rules
echo 'int rank(void); int main(void) { return rank(); }' >job.c
for run in 1 2 3; do
	printf '# OSU MPI Latency Test v7.5\n# Size       Avg Latency(us)\n8 1.2%d\n16 1.3%d\n' $run $run | tee logs-550/$run.txt >logs-570/$run.txt
done

# A driver's history, each commit of which installs PoCL.
printf 'install:\n\tln -sfn "%s" "$(PREFIX)"\n' "$top/opt/good" >Makefile
git init -q && git add Makefile
for tag in GOOD between BAD; do
	git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m $tag && git tag $tag
done
