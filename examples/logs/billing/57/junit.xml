<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="com.example.billing.InvoiceTest" tests="2" failures="0" errors="1" timestamp="2026-03-08T04:16:52">
  <testcase classname="com.example.billing.InvoiceTest" name="totalIncludesTax" time="0.061"/>
  <testcase classname="com.example.billing.InvoiceTest" name="dueDateSkipsHolidays" time="0.028">
    <error type="java.lang.NullPointerException" message="Cannot invoke &quot;java.util.Set.contains(Object)&quot; because &quot;this.holidays&quot; is null">java.lang.NullPointerException: Cannot invoke "java.util.Set.contains(Object)" because "this.holidays" is null
	at com.example.billing.Calendar.isWorkday(Calendar.java:34)
	at com.example.billing.Invoice.dueDate(Invoice.java:71)
	at com.example.billing.InvoiceTest.dueDateSkipsHolidays(InvoiceTest.java:52)
</error>
  </testcase>
</testsuite>
