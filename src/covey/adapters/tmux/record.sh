# record.sh FOLDER BYTES TTY: keeps the newest BYTES of its input, in four files named pane.N.
# dd passes on each read at once, and stops after a number of them, which bounds a round.
cd "$1" || exit
umask 077
exec 2>/dev/null
block=4096
most=$(($2 / 16 / block))
full=$(($2 / 4 - most * block - 32))
part=0 reads=1 height=

while :; do
    # A replay needs the pane's height, so it is noted as the sequence that would set it.
    shape=$(stty size <"$3")
    if [ -n "$shape" ] && [ "${shape% *}" != "$height" ]; then
        height=${shape% *}
        printf '\033[8;%d;0t' "$height" >>"pane.$part"
        size=
    fi
    [ -n "$size" ] || size=$(($(wc -c <"pane.$part") + 0))
    before=$size
    dd bs=$block count=$reads >>"pane.$part"
    size=$(($(wc -c <"pane.$part") + 0))
    [ "$size" -gt "$before" ] || exit
    # The first rounds are short, since a new pane is soon resized.
    reads=$((reads * 2 > most ? most : reads * 2))
    if [ "$size" -gt "$full" ]; then
        part=$((part + 1)) height= size=
        rm -f "pane.$((part - 4))"
    fi
done
