import java.util.ArrayList;
import java.util.List;

/** Every method ends the process if its precondition does not hold. Its one fault: a closed account can be audited. */
public class Account {
    public enum Reason { MOVED, FRAUD }

    public static class Card {
        //@ requires 1000 <= pin && pin <= 9999;
        public Card(int pin) { demand(1000 <= pin && pin <= 9999); }
    }

    private /*@ spec_public @*/ long balance;
    private /*@ spec_public @*/ final List<Card> cards = new ArrayList<>();
    private /*@ spec_public @*/ boolean closed;

    //@ requires owner.length() >= 2 && opening >= 500;
    public Account(String owner, int opening) {
        demand(owner.length() >= 2 && opening >= 500);
        balance = opening;
    }

    //@ requires !closed && 1 <= day && day <= 31 && 1 <= month && month <= 12 && 2000 <= year && year < 2100;
    //@ requires parts.length > 0 && (\forall int i; 0 <= i && i < parts.length; parts[i] > 0);
    public void book(int day, int month, int year, int[] parts) {
        demand(!closed && 1 <= day && day <= 31 && 1 <= month && month <= 12 && 2000 <= year && year < 2100);
        for (int each : parts) {
            demand(each > 0);
            balance += each;
        }
    }

    //@ requires !closed;
    public void issue(Card card) {
        demand(!closed && card != null);
        cards.add(card);
    }

    //@ requires !closed && amount == balance && cards.contains(card);
    public void close(long amount, Card card, Reason reason) {
        demand(!closed && amount == balance && cards.contains(card));
        closed = true;
    }

    public void audit(String note, Character grade, double rate, List<Integer> pages) { }

    public void audit(Object note) { }

    private static void demand(boolean holds) {
        if (!holds) System.exit(1);
    }
}
